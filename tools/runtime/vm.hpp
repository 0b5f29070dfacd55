// One run of a Program: either on threads, with the console, sockets, files and environment of the
// real world, or in a simulation. docs/embedding.md shows its use. One thread sets it up and runs
// it; any other may call runtime().stop() on a real one.
#pragma once

#include <functional>
#include <optional>

#include "ports/drivers/console.hpp"
#include "ports/simulation/simulated_runtime.hpp"
#include "sched/runtime.hpp"
#include "sched/threaded_runner.hpp"
#include "tools/runtime/program.hpp"
#include "tools/runtime/resident_memory.hpp"

namespace joist {

struct VmOptions {
    // How many schedulers these options come to where there are that many CPUs.
    std::size_t scheduler_count(std::size_t cpus) const;

    std::size_t schedulers = 0;  // zero for one per usable CPU
    // The Vm fills in what the machine decides: the CPUs, the ports, and the memory if it has no
    // limit.
    RuntimeOptions runtime{};
    // If it is set, each scheduler of a real VM gets what this makes of its reactor.
    std::function<std::unique_ptr<Reactor>(std::unique_ptr<Reactor>)> wrap_reactor{};
};

class Vm {
public:
    static constexpr std::size_t usual_simulated_schedulers = 4;

    // A real VM. Throws std::runtime_error if there are too few descriptors for the schedulers. The
    // program must outlast it, and may be in only one VM at a time.
    explicit Vm(Program& program, const VmOptions& options = {});
    // A simulated VM, for a program that was loaded for one. The options decide the number of
    // schedulers. If the set-up has no `write`, what the program writes goes to the real streams.
    Vm(Program& program, const VmOptions& options, SimulatedRuntime::Setup setup);
    Vm(const Vm&) = delete;
    Vm& operator=(const Vm&) = delete;

    // Sets the time zone of this OS process to UTC, so that no simulation depends on the host's. It
    // must be called before there is another thread.
    static void fix_time_zone();

    Runtime& runtime() { return *runtime_; }

    // Makes the main process, which will call the program's main/1 with these arguments.
    void start(const std::vector<std::string>& arguments = {});
    // Runs until the main process ends or the VM is stopped. The calling thread is that of the
    // first scheduler, or of the whole simulation. Only a simulation may have `between_steps`.
    const Outcome& run(const std::function<void()>& between_steps = {});

    // After the run: writes to standard error what went wrong, if anything did, and returns the
    // exit code for it.
    int report_outcome();
    // Ends the OS process, since freeing a million processes one by one would only keep the user
    // waiting. It returns, with the code, only in a build that has a leak checker.
    int quick_exit(int exit_code);

    // For a real VM: whether it stopped because a thread could not be started.
    bool has_lacked_thread() const { return runner_->has_lacked_thread(); }
    // For a simulated VM.
    const Simulator& simulator() const { return simulated_->simulator(); }
    // The last events of a simulated VM, under a heading.
    std::string last_events() const;

private:
    Program& program_;
    Runtime* runtime_ = nullptr;  // one of the next two
    std::optional<SimulatedRuntime> simulated_;
    std::optional<Runtime> real_;

    // Only a real VM has these.
    const Console* output_ = nullptr;
    std::optional<ResidentMemory> memory_;
    std::optional<ThreadedRunner> runner_;
};

}  // namespace joist
