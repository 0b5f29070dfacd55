// `joist debug`.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/cli/commands.hpp"
#include "tools/cli/run_options.hpp"
#include "tools/cli/seed_search.hpp"
#include "tools/cli/test_run.hpp"
#include "tools/debugger/debugger.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/text/printable.hpp"

namespace joist::cli {
namespace {

constexpr const char* debug_footer =
    R"(It pauses at the program's first line, and reads commands from standard input: `help` lists them.
With --sim it can also go backwards. A real run has one scheduler.

Examples:
  joist debug samples/fib.jasm -- 5
  joist debug --sim --seed 16 --strategy pct samples/races/lost_update.jasm
  joist debug samples/orders.jasm --test total_test
  printf 'break total\ncontinue\nprint\n' | joist debug samples/orders.jasm)";

class DebugCommand final : public Command {
public:
    explicit DebugCommand(CLI::App& app) {
        options_.add_to(app);
        app.get_option("--schedulers")->description("Schedulers of a simulation; by default, 4");
        app.add_option("--test", test_, "Run that test of FILE, and not its main/1")
            ->type_name("NAME");
        app.add_option("--input", request_.input, "The program's standard input; by default, none")
            ->type_name("FILE")
            ->excludes("--test");
        sim_flag_ = app.add_flag("--sim")
                        ->description("Run in virtual time, which can also go backwards")
                        ->group("Simulation");
        for (CLI::Option* option : simulation_.add_to(app)) option->needs(sim_flag_);
        on_crash_ = app.get_option("--on-crash");
    }

    int run(const Arguments& arguments) override {
        const bool simulates = sim_flag_->count() != 0;
        if (!simulates && std::max(options_.vm.schedulers, options_.vm.runtime.online) > 1) {
            throw std::runtime_error(
                "a real run is debugged on one scheduler; add --sim to have several");
        }
        options_.complete(simulates ? Vm::usual_simulated_schedulers : 1);
        if (simulates) {
            options_.check_simulable();
            Vm::fix_time_zone();
        }
        request_.sources = options_.sources;
        request_.vm = options_.vm;
        request_.arguments = arguments;
        if (test_ && !choose_test()) return exit_code::bad_input;
        if (simulates) request_.simulation = simulation();
        return debugger::debug(request_);
    }

private:
    // A test has the defaults of `joist test --explore`, and main/1 those of `joist run --sim`.
    SimulatedRuntime::Setup simulation() {
        simulation_.settle_seed();
        SimulatedRuntime::Setup setup =
            test_ ? explored_simulation(simulation_, 0) : simulation_.single_run();
        if (test_ && on_crash_->count() == 0) setup.options.fails_on_crash = true;
        if (setup.options.events_kept == 0) setup.options.events_kept = usual_events;
        return setup;
    }

    // False after errors in a module, which have been reported.
    bool choose_test() {
        if (!request_.arguments.empty()) throw std::runtime_error("a test takes no arguments");
        const std::optional<std::vector<TestFunction>> tests = find_tests(options_.sources);
        if (!tests) return false;
        std::vector<TestFunction> chosen;
        std::vector<std::string> names;
        for (const TestFunction& test : *tests) {
            names.push_back(test.name);
            for (const std::string& name : {*test_, *test_ + "/0"}) {
                if (name == test.name || name == test.function + "/0") chosen.push_back(test);
            }
        }
        if (chosen.size() != 1) {
            throw std::runtime_error(fmt::format(
                "{} named `{}`{}{}", chosen.empty() ? "no test is" : "several tests are",
                printable(*test_), names.empty() ? "" : "; there are ", fmt::join(names, ", ")));
        }
        const TestFunction& test = chosen.front();
        request_.sources.files = {test.file};
        request_.load = [test](const ProgramSources& sources, bool is_for_simulation) {
            return load_test_file(sources, test.file, is_for_simulation);
        };
        request_.run_test = [test](Program& program, Vm& vm) {
            return run_test_in(vm, program, test);
        };
        return true;
    }

    RunOptions options_;
    SimulationFlags simulation_;
    debugger::Request request_;
    std::optional<std::string> test_;
    CLI::Option* sim_flag_ = nullptr;
    const CLI::Option* on_crash_ = nullptr;
};

}  // namespace

const CommandDefinition debug_command{.name = "debug",
                                      .summary = "Step through a program, forwards or backwards",
                                      .footer = debug_footer,
                                      .make = make_command<DebugCommand>,
                                      .takes_arguments = true};

}  // namespace joist::cli
