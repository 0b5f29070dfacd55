// `joist run`.
#include <fmt/format.h>

#include <cstdio>

#include "sched/threaded_runner.hpp"
#include "tools/commands.hpp"
#include "tools/exit_code.hpp"
#include "tools/files.hpp"
#include "tools/machine_limits.hpp"
#include "tools/real_vm.hpp"
#include "tools/simulated_run.hpp"
#include "tools/watch/polled_signals.hpp"
#include "tools/watch/signal_watch.hpp"
#include "tools/watch/tables.hpp"
#include "tools/watch/top_view.hpp"
#include "tools/watch/trace_file.hpp"

namespace joist {
namespace {

int conclude(const Outcome& outcome, std::error_code output_error) {
    // A reader such as `head` has all that it wants, and the crash that follows is no news.
    if (output_error == std::errc::broken_pipe) return exit_code::failure;
    static_cast<void>(std::fputs(outcome.report.c_str(), stderr));
    if (output_error) report_error("cannot write to standard output: " + output_error.message());
    switch (outcome.kind) {
    case Outcome::Kind::interrupted: return exit_code::interrupted;
    case Outcome::Kind::refused: return exit_code::bad_input;
    case Outcome::Kind::crashed:
    case Outcome::Kind::deadlocked: return exit_code::failure;
    case Outcome::Kind::returned:
    case Outcome::Kind::halted: break;
    }
    return output_error && outcome.halt_code == 0 ? exit_code::failure : outcome.halt_code;
}

// Gives the exit code in place of `planned`.
int conclude_flush(const FinalFlush& flush, int planned) {
    // A program that halts without flushing has chosen to lose those bytes.
    if (!flush.has_losses() || flush.limit() == Duration()) return planned;
    if (!flush.has_failed() && !flush.has_timed_out()) {
        fmt::print(stderr, "joist: {}\n", flush.describe_losses());
        return planned;
    }
    report_error(flush.describe_losses());
    if (flush.is_interrupted()) return exit_code::interrupted;
    if (flush.has_timed_out()) return exit_code::flush_timed_out;
    return planned == exit_code::success ? exit_code::failure : planned;
}

RuntimeOptions complete_options(const RunRequest& request, std::size_t schedulers,
                                std::size_t cpus) {
    constexpr std::size_t busiest_shown = 10;
    RuntimeOptions options = request.options;
    options.usable_cpus = cpus;
    if (request.trace) options.trace_events = most_trace_events / schedulers;
    if (request.shows_statistics) options.busiest_kept = busiest_shown;
    const std::vector<int> allowed = request.binds ? allowed_cpus() : std::vector<int>();
    for (std::size_t i = 0; request.binds && i < schedulers; ++i)
        options.bindings.push_back(allowed[i % allowed.size()]);
    return options;
}

// False if the trace could not be written.
bool report_on_run(const RunRequest& request, Runtime& runtime) {
    if (request.shows_statistics)
        static_cast<void>(std::fputs(statistics_report(runtime).c_str(), stderr));
    try {
        if (const std::size_t lost = request.trace ? write_trace(runtime, *request.trace) : 0;
            lost != 0) {
            fmt::print(stderr,
                       "joist: the trace has the latest events; {} earlier ones were lost\n", lost);
        }
    } catch (const std::runtime_error& error) {
        report_error(error.what());
        return false;
    }
    return true;
}

int conclude_with_reports(const RunRequest& request, Runtime& runtime,
                          std::error_code output_error) {
    const int code =
        conclude_flush(runtime.final_flush(), conclude(runtime.outcome(), output_error));
    return report_on_run(request, runtime) || code != exit_code::success ? code
                                                                         : exit_code::failure;
}

int run_for_real(const RunRequest& request, Program& program, std::size_t schedulers,
                 std::size_t cpus) {
    RealVm vm(complete_options(request, schedulers, cpus), schedulers, program.atoms, program.code,
              program.loader);
    Runtime& runtime = vm.runtime();
    program.start(runtime, request.arguments);
    ThreadedRunner runner(runtime);
    {
        const SignalWatch watch(runtime);
        std::optional<TopView> top;
        if (request.shows_top) top.emplace(runtime);
        runner.run();
    }
    return vm.leave(conclude_with_reports(request, runtime, vm.output_error()));
}

std::error_code write_now(Stream stream, std::string_view bytes) {
    std::FILE* file = stream == Stream::output ? stdout : stderr;
    if (std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0)
        return {};
    return {errno, std::generic_category()};
}

int run_simulated(const RunRequest& request, Program& program, std::size_t schedulers) {
    SimulationRequest simulation = *request.simulation;
    if (!simulation.seed) {
        simulation.seed = pick_seed();
        fmt::print(stderr, "joist: simulating with --seed {}\n", *simulation.seed);
    }
    SimulatedRun run(program, complete_options(request, schedulers, schedulers), schedulers,
                     simulation, write_now);
    Runtime& runtime = run.runtime();
    const PolledSignals signals;
    run.run(request.arguments, [&] { signals.poll(runtime); });
    if (simulation.options.events_kept != 0) fmt::print(stderr, "{}", run.last_events());
    return conclude_with_reports(request, runtime, run.output_error());
}

}  // namespace

std::size_t count_schedulers(const RunRequest& request, std::size_t cpus) {
    const std::size_t online = request.options.online;
    if (request.options.policy == PolicyKind::single && std::max(request.schedulers, online) > 1) {
        throw std::runtime_error("--policy single has one scheduler; leave out -S and --online");
    }
    if (request.options.policy == PolicyKind::single) return 1;
    const std::size_t count = request.schedulers != 0
                                  ? request.schedulers
                                  : std::min(cpus, RuntimeOptions::most_schedulers);
    if (online > count) {
        throw std::runtime_error(fmt::format(
            "--online {} is more than the {} schedulers; ask for more with -S", online, count));
    }
    return count;
}

int run_command(const RunRequest& request) {
    const std::size_t cpus = request.simulation ? SimulatedRun::usual_schedulers : usable_cpus();
    const std::size_t schedulers = count_schedulers(request, cpus);
    if (request.trace) check_writable(*request.trace);
    if (request.simulation) check_simulable(request);
    const std::unique_ptr<Program> program =
        Program::load(request.sources, request.simulation.has_value());
    if (program == nullptr) return exit_code::bad_input;
    return request.simulation ? run_simulated(request, *program, schedulers)
                              : run_for_real(request, *program, schedulers, cpus);
}

}  // namespace joist
