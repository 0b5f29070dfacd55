#include "loader/verifier.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "loader/outline.hpp"
#include "loader/verify/control_flow.hpp"
#include "loader/verify/error_list.hpp"
#include "loader/verify/liveness.hpp"
#include "loader/verify/operands.hpp"
#include "loader/verify/receives.hpp"
#include "loader/verify/tables.hpp"
#include "vm/assert.hpp"
#include "vm/term/atom.hpp"

namespace joist {
namespace {

using namespace verification;

// Checks `count` functions, from the one whose index is `first`.
std::vector<FunctionFacts> check_code(const Image& image, std::uint32_t first, std::size_t count,
                                      ErrorList& report) {
    OperandChecker operands(image, report);
    FlowGraph graph(report);
    Liveness liveness(image, graph, report);
    std::vector<FunctionFacts> all_facts(count);
    std::size_t words_left = max_liveness_words;
    for (std::uint32_t i = 0; i < count; ++i) {
        const Image::Function& function = image.functions[first + i];
        FunctionFacts& facts = all_facts[i];
        report.enter(first + i);
        const std::optional<Extent> extent = operands.check(function);
        if (!extent) continue;
        facts.x_count = extent->x_count;
        facts.y_count = extent->y_count;
        const std::size_t words =
            (function.code.size() + extent->labels) * (facts.x_words() + facts.y_words());
        if (words > words_left) {
            report.add({}, "the module is too large: its sets of live registers pass {} words",
                       max_liveness_words);
            break;
        }
        words_left -= words;
        graph.build(function, facts);
        check_receives(function, graph, facts, report);
        liveness.check(function, facts);
    }
    return all_facts;
}

std::string_view name_text(Term name) { return name.is_atom() ? atom_text(name) : "?"; }

}  // namespace

std::variant<VerifiedImage, std::vector<VerifyError>> verify(Image& image) {
    ErrorList report;
    check_tables(image, report);
    std::vector<FunctionFacts> facts = check_code(image, 0, image.functions.size(), report);
    if (report.count() != 0) return std::move(report).finish();
    JOIST_ASSERT(std::ranges::equal(facts, image.functions, &FunctionFacts::fit));
    return VerifiedImage(std::move(image), std::move(facts));
}

std::variant<VerifiedOutline, std::vector<VerifyError>> verify(std::unique_ptr<Outline>& outline) {
    ErrorList report;
    check_tables(outline->image(), report);
    if (report.count() != 0) return std::move(report).finish();
    return VerifiedOutline(std::move(outline));
}

FunctionFacts VerifiedOutline::define_and_verify(std::uint32_t function) {
    outline_->define(function);
    ErrorList report;
    report.enter(function);
    check_imports(image(), report);
    std::vector<FunctionFacts> facts = check_code(image(), function, 1, report);
    if (report.count() != 0)
        throw std::runtime_error(describe(image(), std::move(report).finish().front()));
    JOIST_ASSERT(facts.front().fit(image().functions[function]));
    return std::move(facts.front());
}

void VerifiedOutline::forget(std::uint32_t function) {
    outline_->image().functions[function].code = std::vector<Image::Instruction>();
}

std::string describe(const Image& image, const VerifyError& error) {
    if (!error.function) return error.message;
    const Image::Function& function = image.functions.at(*error.function);
    const std::string name =
        fmt::format("{}:{}/{}", name_text(image.name), name_text(function.name), function.arity);
    if (!error.instruction) return fmt::format("in {}: {}", name, error.message);

    std::string text =
        fmt::format("in {}, instruction {}: {}", name, *error.instruction, error.message);
    const Image::Location location = function.code.at(*error.instruction).location;
    if (location.line == 0 || location.file >= image.files.size()) return text;
    return fmt::format("{}:{}: {}", image.files[location.file], location.line, text);
}

}  // namespace joist
