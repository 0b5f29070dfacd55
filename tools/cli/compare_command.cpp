// `joist compare`.
#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/load/comparison/comparison.hpp"
#include "tools/load/reports/merging.hpp"

namespace joist::cli {
namespace {

constexpr const char* compare_footer = R"(Example:
  joist compare main.json branch.json --tolerance 5% --html compared.html

Exit codes: 0 NEW is no worse; 2 wrong usage or a bad file; 99 NEW is worse,
beyond noise and the tolerance.)";

// A latency may be allowed to double or more, so a percentage may be above 100.
double parse_tolerance(const std::string& text) {
    const std::string_view digits = std::string_view(text).substr(0, text.size() - 1);
    const bool is_whole_percentage = text.ends_with('%') && !digits.empty() &&
                                     digits.find_first_not_of("0123456789") == digits.npos;
    if (is_whole_percentage) return static_cast<double>(parse_count(digits, 0, 1'000'000)) / 100;
    try {
        return parse_share(text);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(std::string(error.what()) + ", or a percentage, such as 10%");
    }
}

class CompareCommand final : public Command {
public:
    explicit CompareCommand(CLI::App& app) {
        app.add_option("OLD", inputs_[0], "What `joist load --json` wrote before a change")
            ->required()
            ->type_name("");
        app.add_option("NEW", inputs_[1], "What it wrote after the change")
            ->required()
            ->type_name("");
        add_parsed(app, "--tolerance", "SHARE",
                   "How much worse a figure may be, beyond noise (10%)",
                   [this](const std::string& text) { tolerance_ = parse_tolerance(text); });
        add_report_files(app, outputs_);
    }

    int run(const Arguments& /*arguments*/) override {
        outputs_.check(inputs_);
        const load::Results before = load::read_results(inputs_[0]);
        const load::Results after = load::read_results(inputs_[1]);
        return load::Comparison(before, after, tolerance_).write(outputs_);
    }

private:
    std::array<std::filesystem::path, 2> inputs_;
    double tolerance_ = load::default_tolerance;
    load::ReportFiles outputs_;
};

}  // namespace

const CommandDefinition compare_command{
    .name = "compare",
    .summary = "Tell whether a load test came out worse than an earlier one",
    .footer = compare_footer,
    .make = make_command<CompareCommand>};

}  // namespace joist::cli
