#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <vector>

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

void ReportFiles::check(std::span<const fs::path> inputs,
                        const std::optional<fs::path>& log) const {
    const std::array<std::pair<std::string_view, const std::optional<fs::path>&>, 4> outputs{
        {{"--json", json}, {"--html", html}, {"--junit", junit}, {"--log", log}}};
    std::vector<std::pair<std::string_view, fs::path>> earlier;
    for (const auto& [flag, output] : outputs) {
        if (!output || (output == "-" && flag == "--json")) continue;
        if (output == "-" || output->empty())
            throw std::runtime_error(fmt::format("{} needs a file", flag));
        check_writable(*output);
        for (const fs::path& input : inputs) {
            if (!is_same_file(*output, input)) continue;
            throw std::runtime_error(
                fmt::format("the report would replace {}, which is an input", output->string()));
        }
        for (const auto& [other_flag, other] : earlier) {
            if (!is_same_file(*output, other)) continue;
            throw std::runtime_error(fmt::format("{} and {} name the same file", other_flag, flag));
        }
        earlier.emplace_back(flag, *output);
    }
}

int ReportFiles::write(const Results& results) const {
    const Verdict verdict(results);
    return write({[&](bool has_colour) { return text_report(results, verdict, has_colour); },
                  [&] { return json_report(results, verdict); },
                  [&] { return html_report(results, verdict); },
                  [&] { return junit_report(results, verdict); }},
                 verdict.exit_code());
}

// If one report cannot be written, the others still are.
int ReportFiles::write(const ReportMakers& makers, int code) const {
    const auto attempt = [&code](auto action) {
        try {
            action();
        } catch (const std::runtime_error& error) {
            report_error(error.what());
            if (code == exit_code::success) code = exit_code::failure;
        }
    };
    const bool takes_output = json == "-";
    if (json && !takes_output) attempt([&] { write_file(*json, makers.json()); });
    if (html) attempt([&] { write_file(*html, makers.html()); });
    if (junit) attempt([&] { write_file(*junit, makers.junit()); });
    const bool has_colour = takes_colour(takes_output ? STDERR_FILENO : STDOUT_FILENO);
    const std::string text = makers.text(has_colour);
    if (takes_output) write_error(text);
    attempt([&] { write_output(takes_output ? makers.json() : text); });
    return code;
}

}  // namespace joist::load
