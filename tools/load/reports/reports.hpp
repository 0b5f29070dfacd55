// The results of a load test for a terminal, for programs and for a browser. Any thread may make
// them, once the run is over.
#pragma once

#include <filesystem>

#include "tools/load/metrics/verdict.hpp"

namespace joist::load {

constexpr std::uint64_t json_format = 2;

std::string text_report(const Results& results, const Verdict& verdict, bool has_colour);
std::string json_report(const Results& results, const Verdict& verdict);
std::string html_report(const Results& results, const Verdict& verdict);

// Reads what json_report() wrote. Throws std::runtime_error.
Results read_json_report(std::string_view text);

// Where the reports go. A JSON report to `-` takes standard output, and the text report then goes
// to standard error.
struct ReportFiles {
    // Throws std::runtime_error if one cannot be written, or would replace one of the inputs.
    void check(std::span<const std::filesystem::path> inputs) const;
    // Writes every report, and returns the exit code for the verdict.
    int write(const Results& results) const;

    std::optional<std::filesystem::path> json;
    std::optional<std::filesystem::path> html;
};

}  // namespace joist::load
