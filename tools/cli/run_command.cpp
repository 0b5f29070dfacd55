// `joist run`.
#include <fmt/format.h>

#include "tools/cli/commands.hpp"
#include "tools/cli/options.hpp"
#include "tools/cli/run_options.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/machine_limits.hpp"
#include "tools/text/files.hpp"
#include "tools/text/standard_streams.hpp"
#include "tools/watch/polled_signals.hpp"
#include "tools/watch/profiled_run.hpp"
#include "tools/watch/signal_watch.hpp"
#include "tools/watch/tables.hpp"
#include "tools/watch/top_view.hpp"
#include "tools/watch/trace_file.hpp"

namespace joist::cli {
namespace {

constexpr const char* run_footer =
    R"(main/1 gets what follows `--`, as a list: of binaries, or of strings in a .beam file.

Examples:
  joist run samples/ring.jasm
  joist run -S 4 app.jasm helpers.jbc -- first second
  joist run -L lib app.jasm
  joist run -L ebin app.beam -- first second
  joist run --stats --trace run.json samples/skynet.jasm
  joist run --profile fib.pb.gz samples/fib.jasm -- 38
  joist run --sim --seed 7 samples/races/lost_update.jasm)";

class RunCommand final : public Command {
public:
    explicit RunCommand(CLI::App& app) {
        options_.add_to(app);
        app.add_flag("--bind", binds_, "Pin each scheduler to a CPU");
        app.add_flag("--stats", shows_statistics_,
                     "Summarise the schedulers and the busiest processes at exit");
        app.add_flag("--top", shows_top_, "Show schedulers and processes live, on the terminal");
        app.add_option("--trace", trace_,
                       "Write scheduling events as Chrome trace JSON, for Perfetto")
            ->check(not_a_module())
            ->type_name("FILE");
        app.add_option("--profile", profile_,
                       "Write a CPU profile in pprof's format, and print its top ten")
            ->check(not_a_module())
            ->type_name("FILE");
        sim_flag_ = app.add_flag("--sim")
                        ->description("Run in virtual time, repeatably")
                        ->group("Simulation");
        for (CLI::Option* option : simulation_.add_to(app)) option->needs(sim_flag_);
    }

    int run(const Arguments& arguments) override {
        const bool simulates = sim_flag_->count() != 0;
        options_.complete(simulates ? Vm::usual_simulated_schedulers : usable_cpus());
        if (trace_) check_writable(*trace_);
        if (simulates) prepare_to_simulate();
        const std::unique_ptr<Program> program = Program::load(options_.sources, simulates);
        if (program == nullptr) return exit_code::bad_input;
        return simulates ? run_simulated(*program, arguments) : run_for_real(*program, arguments);
    }

private:
    void prepare_to_simulate() const {
        options_.check_simulable();
        if (shows_top_ || binds_) {
            throw std::runtime_error(
                "--top and --bind are for real schedulers; a simulation has --stats and --trace");
        }
        if (profile_) {
            throw std::runtime_error(
                "--profile measures real CPU time, and a simulation's time is virtual; it has "
                "--stats and --trace");
        }
        Vm::fix_time_zone();
    }

    VmOptions vm_options() const {
        constexpr std::size_t busiest_shown = 10;
        VmOptions vm = options_.vm;
        if (trace_) vm.runtime.trace_events = most_trace_events / vm.schedulers;
        if (shows_statistics_) vm.runtime.busiest_kept = busiest_shown;
        const std::vector<int> allowed = binds_ ? allowed_cpus() : std::vector<int>();
        for (std::size_t i = 0; binds_ && i < vm.schedulers; ++i)
            vm.runtime.bindings.push_back(allowed[i % allowed.size()]);
        return vm;
    }

    int run_for_real(Program& program, const Arguments& arguments) const {
        VmOptions options = vm_options();
        std::optional<ProfiledRun> profiled;
        if (profile_) options.runtime.profiler = &profiled.emplace(*profile_).profiler();
        Vm vm(program, options);
        const auto finish_profile = [&] { return !profiled || profiled->finish(vm.runtime()); };
        vm.start(arguments);
        {
            const SignalWatch watch(vm.runtime(), SignalWatch::Stops::on_interrupt,
                                    {.before_forced_exit = finish_profile});
            if (profiled) profiled->start();
            std::optional<TopView> top;
            if (shows_top_) top.emplace(vm.runtime());
            vm.run();
        }
        const int code = report_on(vm);
        return vm.quick_exit(finish_profile() || code != exit_code::success ? code
                                                                            : exit_code::failure);
    }

    int run_simulated(Program& program, const Arguments& arguments) {
        simulation_.settle_seed();
        const SimulatedRuntime::Setup setup = simulation_.single_run();
        Vm vm(program, vm_options(), setup);
        const PolledSignals signals;
        vm.start(arguments);
        vm.run([&] { signals.poll(vm.runtime()); });
        if (setup.options.events_kept != 0) write_error(vm.last_events());
        return report_on(vm);
    }

    // Reports the outcome and what the watchers saw, and returns the exit code.
    int report_on(Vm& vm) const {
        const int code = vm.report_outcome();
        if (shows_statistics_) write_error(statistics_report(vm.runtime()));
        try {
            if (const std::size_t lost = trace_ ? write_trace(vm.runtime(), *trace_) : 0) {
                write_error(fmt::format(
                    "joist: the trace has the latest events; {} earlier ones were lost\n", lost));
            }
        } catch (const std::runtime_error& error) {
            report_error(error.what());
            if (code == exit_code::success) return exit_code::failure;
        }
        return code;
    }

    RunOptions options_;
    SimulationFlags simulation_;
    CLI::Option* sim_flag_ = nullptr;
    bool binds_ = false;
    bool shows_statistics_ = false;
    bool shows_top_ = false;
    std::optional<std::filesystem::path> trace_;
    std::optional<std::filesystem::path> profile_;
};

}  // namespace

const CommandDefinition run_command{.name = "run",
                                    .summary = "Call main/1 of the first file",
                                    .footer = run_footer,
                                    .make = make_command<RunCommand>,
                                    .takes_arguments = true};

}  // namespace joist::cli
