#include "tools/cli/exploration.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <mutex>

#include "tools/cli/seed_search.hpp"
#include "tools/runtime/exit_code.hpp"
#include "tools/runtime/machine_limits.hpp"
#include "tools/text/escaping.hpp"
#include "tools/text/standard_streams.hpp"
#include "tools/watch/polled_signals.hpp"

namespace joist::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_output_bytes = 2000;
constexpr auto progress_interval = 200ms;
constexpr std::size_t intervals_per_logged_line = 25;

bool is_failure(const Outcome& outcome) {
    return outcome.kind != Outcome::Kind::returned && outcome.kind != Outcome::Kind::interrupted &&
           (outcome.kind != Outcome::Kind::halted || outcome.halt_code != 0);
}

class Exploration {
public:
    explicit Exploration(const ExplorationRequest& request)
        : request_(request), end_(request.runs) {}

    int run(std::unique_ptr<Program> first_program) {
        const std::size_t jobs = std::min<std::uint64_t>(
            request_.jobs != 0 ? request_.jobs : usable_cpus(), request_.runs);
        const auto start = std::chrono::steady_clock::now();
        std::vector<std::future<void>> workers;
        try {
            while (workers.size() < jobs) {
                workers.push_back(std::async(std::launch::async, &Exploration::work, this,
                                             std::move(first_program)));
            }
        } catch (const std::system_error&) {
            // Fewer threads find the same, only later.
            if (workers.empty()) throw;
        }
        await(workers);
        const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
        if (!report_.empty()) {
            is_refused_ ? write_error(report_) : write_output(report_);
            return is_refused_ ? exit_code::bad_input : exit_code::failure;
        }
        write_output(fmt::format("no failure in {} runs, from seed {} ({:.0f} a second)\n",
                                 done_.load(), simulation_for(0).seed,
                                 static_cast<double>(done_) / took.count()));
        return signals_.is_interrupted() ? exit_code::interrupted : exit_code::success;
    }

private:
    void await(std::vector<std::future<void>>& workers) const {
        const bool redraws = isatty(STDERR_FILENO) != 0;
        std::size_t intervals = 0;
        for (std::future<void>& worker : workers) {
            while (worker.wait_for(progress_interval) != std::future_status::ready) {
                if (!redraws && ++intervals % intervals_per_logged_line != 0) continue;
                fmt::print(stderr, "{} of {} runs{}", done_.load(), request_.runs,
                           redraws ? '\r' : '\n');
            }
        }
        if (redraws) fmt::print(stderr, "\x1b[K");
        for (std::future<void>& worker : workers) worker.get();
    }

    SimulatedRuntime::Setup simulation_for(std::uint64_t run) const {
        return explored_simulation(request_.simulation, run);
    }

    std::unique_ptr<Program> load() const {
        std::unique_ptr<Program> program = Program::load(request_.run.sources, true);
        if (program == nullptr) throw std::runtime_error("the program has changed");
        return program;
    }

    // The first failure in the order of the seeds is the one that is reported, so that the result
    // does not depend on the workers' timing.
    void work(std::unique_ptr<Program> loaded) {
        ReusedProgram program([this] { return load(); }, std::move(loaded));
        for (std::uint64_t run = next_++; run < end_ && !signals_.is_interrupted(); run = next_++) {
            if (fails_quietly(program.for_next_run(), run) && !report_on(run))
                program.stop_reusing();
            ++done_;
        }
    }

    bool fails_quietly(Program& program, std::uint64_t run) {
        Vm vm(program, request_.run.vm, quietened(simulation_for(run)));
        vm.start(request_.arguments);
        vm.run([&] {
            if (run >= end_ || signals_.is_interrupted())
                vm.runtime().stop({Outcome::Kind::interrupted});
        });
        return is_failure(vm.runtime().outcome());
    }

    // Repeats a failed run as its replay would, with fresh modules, and keeps its output and events
    // for the report. False if it passes this time.
    bool report_on(std::uint64_t run) {
        SimulatedRuntime::Setup simulation = simulation_for(run);
        if (simulation.options.events_kept == 0) simulation.options.events_kept = usual_events;
        const std::unique_ptr<Program> program = load();
        std::string output;
        simulation.write = [&output](Stream, std::string_view bytes) {
            if ((output += bytes).size() > most_output_bytes)
                output.erase(0, output.size() - most_output_bytes);
            return std::error_code();
        };
        Vm vm(*program, request_.run.vm, simulation);
        vm.start(request_.arguments);
        vm.run([&] {
            if (signals_.is_interrupted()) vm.runtime().stop({Outcome::Kind::interrupted});
        });
        const Outcome& outcome = vm.runtime().outcome();
        if (!is_failure(outcome)) return false;
        const std::lock_guard lock(mutex_);
        if (run >= end_) return true;
        end_ = run;
        is_refused_ = outcome.kind == Outcome::Kind::refused;
        if (!output.empty() && !output.ends_with('\n')) output += '\n';
        report_ =
            is_refused_
                ? outcome.report
                : fmt::format(
                      "run {0} failed\n\n{1}{2}\n{3}\nTo debug it:\njoist debug {4}\n"
                      "To replay it:\njoist run {4}\n",
                      run + 1, output.empty() ? "" : "joist: its last output:\n" + output + '\n',
                      vm.last_events(), cause_of(outcome), replay_words(simulation, vm));
        return true;
    }

    static std::string cause_of(const Outcome& outcome) {
        if (outcome.kind != Outcome::Kind::halted) return outcome.report;
        return fmt::format("{}joist: the program halted with {}\n", outcome.report,
                           outcome.halt_code);
    }

    // The options and files that repeat the run, after `joist run` or `joist debug`.
    std::string replay_words(const SimulatedRuntime::Setup& simulation, const Vm& vm) const {
        std::string command =
            fmt::format("--sim --seed {} --strategy {} --max-steps {}", simulation.seed,
                        strategy_names[static_cast<std::size_t>(simulation.options.strategy)],
                        simulation.options.most_steps);
        if (vm.simulator().has_failed_on_crash()) command += " --on-crash fail";
        for (const std::string& word : request_.replayed_words) command += ' ' + for_shell(word);
        if (!request_.arguments.empty()) command += " --";
        for (const std::string& word : request_.arguments) command += ' ' + for_shell(word);
        return command;
    }

    const ExplorationRequest& request_;
    const PolledSignals signals_;
    std::atomic<std::uint64_t> next_ = 0;
    std::atomic<std::uint64_t> end_;  // the number of runs, or the first that is known to fail
    std::atomic<std::uint64_t> done_ = 0;
    std::mutex mutex_;
    std::string report_;
    bool is_refused_ = false;
};

}  // namespace

int explore(const ExplorationRequest& request) {
    Vm::fix_time_zone();
    std::unique_ptr<Program> program = Program::load(request.run.sources, true);
    if (program == nullptr) return exit_code::bad_input;
    return Exploration(request).run(std::move(program));
}

}  // namespace joist::cli
