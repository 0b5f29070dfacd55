// The results of a load test for a terminal, for programs and for a browser. Any thread may make
// them, once the run is over.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "tools/load/metrics/verdict.hpp"

namespace joist::load {

constexpr std::uint64_t json_format = 2;

std::string text_report(const Results& results, const Verdict& verdict, bool has_colour);
std::string json_report(const Results& results, const Verdict& verdict);
std::string html_report(const Results& results, const Verdict& verdict);
std::string junit_report(const Results& results, const Verdict& verdict);

// Reads what json_report() wrote. Throws std::runtime_error.
Results read_json_report(std::string_view text);

// Makes each form of one report, if it is asked for.
struct ReportMakers {
    std::function<std::string(bool has_colour)> text;
    std::function<std::string()> json;
    std::function<std::string()> html;
    std::function<std::string()> junit;
};

// Where the reports go. A JSON report to `-` takes standard output, and the text report then goes
// to standard error.
struct ReportFiles {
    // Throws std::runtime_error if one cannot be written, or would replace one of the inputs or
    // another. The same goes for `log`, which is the file of --log.
    void check(std::span<const std::filesystem::path> inputs,
               const std::optional<std::filesystem::path>& log = std::nullopt) const;
    // Writes every report, and returns the exit code for the verdict.
    int write(const Results& results) const;
    // Returns `code`, or a failure in place of a success if a report could not be written.
    int write(const ReportMakers& makers, int code) const;

    std::optional<std::filesystem::path> json;
    std::optional<std::filesystem::path> html;
    std::optional<std::filesystem::path> junit;
};

}  // namespace joist::load
