// `joist test`.
#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/cli/seed_search.hpp"
#include "tools/cli/test_reports.hpp"
#include "tools/cli/test_run.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/escaping.hpp"
#include "tools/text/files.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::cli {
namespace {

constexpr const char* test_footer =
    R"(A test is an exported function NAME_test/0, and passes if it returns. Each has a VM of its own.
The exit code is 1 if a test fails, or if there are none.

Examples:
  joist test
  joist test -L src test --junit results.xml
  joist test samples/orders.jasm --filter total --explore 1000)";

class TestCommand final : public Command {
public:
    explicit TestCommand(CLI::App& app) : app_(app) {
        app.remove_option(add_sources(app, options_.sources));
        app.add_option("PATH", options_.sources.files,
                       "A module, or a folder to search for .jasm files; by default, this folder")
            ->type_name("");
        add_number(app, "-S,--schedulers", options_.vm.schedulers, RuntimeOptions::most_schedulers,
                   "Scheduler threads; by default, one per usable CPU, or 4 with --explore");
        app.add_option("--filter", filter_, "Run only the tests with TEXT in their MODULE:NAME/0")
            ->type_name("TEXT");
        add_parsed(app, "--timeout", "D", "Fail a test, or one seed of it, that takes longer (60s)",
                   [this](auto& text) {
                       timeout_ = parse_duration(text);
                       if (timeout_ <= Duration()) throw std::runtime_error("it must be above 0");
                   });
        add_parsed(app, "--junit", "FILE", "Write the results as JUnit XML", [this](auto& text) {
            junit_ = text;
            if (text.empty())
                throw std::runtime_error("it takes the file to write, such as results.xml");
        })->check(not_a_module());
        CLI::Option* explores =
            add_number(app, "--explore", runs_, SIZE_MAX / 2, "Simulate each test under N seeds");
        add_parsed(app, "--seed", "N", "The first of those seeds (1)", [this](auto& text) {
            simulation_.seed = parse_count(text, 0, UINT64_MAX);
        })->needs(explores);
        add_parsed(app, "--max-steps", "N",
                   "Fail a seed that takes more slices and port tasks (1000000)",
                   [this](auto& text) {
                       simulation_.setup.options.most_steps = parse_count(text, 1, UINT64_MAX - 1);
                   })
            ->needs(explores);
        simulation_.setup.options.fails_on_crash = true;
    }

    int run(const Arguments& /*arguments*/) override {
        if (options_.sources.files.empty()) options_.sources.files = {"."};
        if (!junit_.empty()) check_writable(junit_);
        if (runs_ != 0) {
            options_.check_simulable();
            Vm::fix_time_zone();
        }
        const std::optional<std::vector<TestFunction>> tests = find_tests(options_.sources);
        if (!tests) return exit_code::bad_input;

        const PolledSignals signals;
        std::vector<FinishedTest> finished;
        for (const TestFunction& test : *tests) {
            if (test.name.find(filter_) == std::string::npos) continue;
            TestResult result = run_one(test, signals);
            if (signals.is_interrupted()) {
                write_error(fmt::format("joist: interrupted in {}\n", test.name));
                return exit_code::interrupted;
            }
            finished.push_back({test, std::move(result)});
            write_output(describe_test(finished.back()));
        }
        summarise(finished, tests->size());
        if (!junit_.empty()) write_file(junit_, junit_report(finished));
        return finished.empty() || count_failures(finished) != 0 ? exit_code::failure
                                                                 : exit_code::success;
    }

private:
    TestResult run_one(const TestFunction& test, const PolledSignals& signals) const {
        const auto work = [&](const TestProgress& progress) {
            if (runs_ == 0) return run_test(test, options_, progress);
            explore_test(test, options_, simulation_, runs_, progress);
        };
        TestResult result = run_isolated(work, timeout_, signals);
        if (runs_ != 0 && !result.has_passed()) add_commands(test, result);
        return result;
    }

    // Adds the commands that open a simulated failure in the debugger, and that replay it.
    void add_commands(const TestFunction& test, TestResult& result) const {
        const std::string path = test.file.string();
        const std::string file = for_shell(path.starts_with('-') ? "./" + path : path);
        const std::uint64_t seed =
            explored_simulation(simulation_, std::max<std::uint64_t>(result.runs, 1) - 1).seed;
        const std::string shared = given_options({"--lib", "--otp", "--schedulers", "--max-steps"});
        result.failure +=
            fmt::format("to debug it:\n    joist debug {} --test {} --sim --seed {}{}\n", file,
                        for_shell(test.name), seed, shared);
        result.replay =
            fmt::format("joist test {} --filter {} --explore 1 --seed {}{}{}", file,
                        for_shell(test.name), seed, shared, given_options({"--timeout"}));
    }

    std::string given_options(std::initializer_list<const char*> names) const {
        std::string words;
        for (const char* name : names) {
            for (const std::string& value : app_.get_option(name)->results())
                words += fmt::format(" {} {}", name, for_shell(value));
        }
        return words;
    }

    void summarise(std::span<const FinishedTest> finished, std::size_t found) const {
        if (found == 0) {
            report_error(
                "no tests were found: a test is an exported function NAME_test/0\n"
                "A folder is searched only for .jasm files, so name each .beam or .jbc file.");
        } else if (finished.empty()) {
            report_error(fmt::format("no test has `{}` in its name, of the {} found",
                                     printable(filter_), found));
        } else {
            const std::size_t failed = count_failures(finished);
            std::string line =
                fmt::format("\n{} passed, {} failed", finished.size() - failed, failed);
            if (finished.size() < found)
                line += fmt::format(", {} filtered out", found - finished.size());
            write_output(line + '\n');
        }
    }

    const CLI::App& app_;
    RunOptions options_;
    SimulationFlags simulation_;
    std::string filter_;
    Duration timeout_ = std::chrono::seconds(60);
    std::filesystem::path junit_;
    std::size_t runs_ = 0;  // zero without --explore
};

}  // namespace

const CommandDefinition test_command{.name = "test",
                                     .summary = "Run each exported NAME_test/0",
                                     .footer = test_footer,
                                     .make = make_command<TestCommand>};

}  // namespace joist::cli
