#include "loader/verifier.hpp"

#include <fmt/core.h>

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

std::vector<FunctionFacts> check_code(const Image& image, ErrorList& report) {
    OperandChecker operands(image, report);
    FlowGraph graph(report);
    Liveness liveness(image, graph, report);
    std::vector<FunctionFacts> all_facts(image.functions.size());
    std::size_t words_left = max_liveness_words;
    for (std::uint32_t i = 0; i < image.functions.size(); ++i) {
        const Image::Function& function = image.functions[i];
        FunctionFacts& facts = all_facts[i];
        report.enter(i);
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
    std::vector<FunctionFacts> facts = check_code(image, report);
    if (report.count() != 0) return std::move(report).finish();
    JOIST_ASSERT(std::ranges::equal(facts, image.functions, &FunctionFacts::fit));
    return VerifiedImage(std::move(image), std::move(facts));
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
