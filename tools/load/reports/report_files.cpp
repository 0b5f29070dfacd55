#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include "tools/load/reports/reports.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::load {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& a, const fs::path& b) {
    std::error_code ignored;
    if (fs::exists(a, ignored) && !fs::is_regular_file(a, ignored)) return false;
    return fs::weakly_canonical(fs::absolute(a), ignored) ==
           fs::weakly_canonical(fs::absolute(b), ignored);
}

}  // namespace

void ReportFiles::check(std::span<const fs::path> inputs) const {
    if (html == "-") throw std::runtime_error("--html needs a file");
    for (const std::optional<fs::path>& output : {json, html}) {
        if (!output || output == "-") continue;
        check_writable(*output);
        if (std::ranges::any_of(inputs, [&](auto& input) { return is_same_file(*output, input); }))
            throw std::runtime_error(
                fmt::format("the report would replace {}, which is an input", output->string()));
    }
    if (json && html && is_same_file(*json, *html))
        throw std::runtime_error("--json and --html name the same file");
}

// If one report cannot be written, the others still are.
int ReportFiles::write(const Results& results) const {
    const Verdict verdict(results);
    int code = verdict.exit_code();
    const auto attempt = [&code](auto action) {
        try {
            action();
        } catch (const std::runtime_error& error) {
            report_error(error.what());
            if (code == exit_code::success) code = exit_code::failure;
        }
    };
    const bool takes_output = json == "-";
    if (json && !takes_output) attempt([&] { write_file(*json, json_report(results, verdict)); });
    if (html) attempt([&] { write_file(*html, html_report(results, verdict)); });
    const bool has_colour = takes_colour(takes_output ? STDERR_FILENO : STDOUT_FILENO);
    const std::string text = text_report(results, verdict, has_colour);
    if (takes_output) write_error(text);
    attempt([&] { write_output(takes_output ? json_report(results, verdict) : text); });
    return code;
}

}  // namespace joist::load
