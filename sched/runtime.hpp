// One VM: what its schedulers share. It is set up and torn down by one thread while no scheduler
// runs; in between, any scheduler may use it, and any thread at all may call stop().
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "sched/balancing/balancer.hpp"
#include "sched/dirty/dirty_queue.hpp"
#include "sched/memory/literal_reclaimer.hpp"
#include "sched/memory/memory_guard.hpp"
#include "sched/policies/policy.hpp"
#include "sched/ports/final_flush.hpp"
#include "sched/ports/port_table.hpp"
#include "sched/processes/process_table.hpp"
#include "sched/processes/registry.hpp"
#include "sched/sync/idlers.hpp"
#include "sched/sync/inspection.hpp"
#include "vm/interp/interpreter.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {

class Scheduler;

struct RuntimeOptions {
    static constexpr std::size_t most_schedulers = 1024;
    static constexpr std::size_t dirty_io_threads = 10;
    // With those that are stuck in a call, as on a pipe that nobody writes to.
    static constexpr std::size_t most_dirty_io_threads = 256;

    std::size_t max_processes = std::size_t{1} << 24;
    std::size_t max_memory = SIZE_MAX;  // see MemoryGuard
    InterpreterOptions interpreter{};
    PolicyKind policy = PolicyKind::per_scheduler;
    std::size_t online = 0;  // at the start; zero for all
    std::size_t max_ports = PortTable::highest_limit;
    std::size_t usable_cpus = 1;
    // For work that comes from sockets in short bursts: a scheduler that runs out of it sleeps at
    // once, and another is woken to help only after a long backlog.
    bool is_frugal = false;
    std::vector<int> bindings{};   // a CPU for each scheduler, or none at all
    std::size_t trace_events = 0;  // for each scheduler
    // How many of the processes that end each scheduler remembers, by their reductions.
    std::size_t busiest_kept = 0;
};

// Why a VM stopped.
struct Outcome {
    enum class Kind : std::uint8_t { returned, crashed, deadlocked, halted, interrupted, refused };

    Kind kind;
    int halt_code = 0;
    std::string report{};  // for a crash, a deadlock or what cannot be simulated: whole lines
};

class Runtime {
public:
    // There is a scheduler for each reactor. The consoles are indexed by Stream.
    Runtime(const RuntimeOptions& options, std::vector<std::unique_ptr<Reactor>> reactors,
            std::array<std::unique_ptr<Port>, 2> consoles, AtomTable& atoms, CodeTable& code);
    ~Runtime();

    // It must outlast the run.
    void use_library(Library& library) { library_ = &library; }
    Library& library() { return *library_; }

    // Starts the process whose end stops the VM. The argument is copied.
    void start_main(const Export& function, Term argument);
    Pid main() const { return main_; }

    // The first call decides the outcome. The schedulers then finish their I/O and stop. An
    // interruption cuts that short, even if it comes later.
    void stop(Outcome outcome);
    bool is_stopping() const { return stopping_.load(std::memory_order_relaxed); }
    // For any thread: has a scheduler start a process that tells the program of a signal, which is
    // an atom such as `sigterm`.
    void pass_on_os_signal(Term signal);
    // For a scheduler, between two slices.
    bool has_os_signals() const { return has_os_signals_.load(std::memory_order_relaxed); }
    void deliver_os_signals(Scheduler& scheduler);
    // Once the schedulers have stopped.
    const Outcome& outcome() const { return outcome_; }

    // For any thread.
    Instant now();
    std::vector<SchedulerStatistics> scheduler_statistics();
    // For one that has just been given something to do.
    void rouse(std::size_t scheduler);
    // Calls `read` while no process changes, but for those whose state says that they are running.
    void inspect(const std::function<void()>& read);
    // Likewise for a scheduler between two steps, while none is running. It may give up.
    void inspect_from(const Scheduler& scheduler, const std::function<void()>& read);

    const RuntimeOptions& options() const { return options_; }
    AtomTable& atoms() { return atoms_; }
    CodeTable& code() { return code_; }
    SharedState& shared() { return shared_; }
    BlockDepot& depot() { return depot_; }
    Epochs& epochs() { return epochs_; }
    ProcessTable& processes() { return processes_; }
    Registry& registry() { return registry_; }
    Idlers& idlers() { return idlers_; }
    Balancer& balancer() { return balancer_; }
    Inspection& inspection() { return inspection_; }
    FinalFlush& final_flush() { return final_flush_; }
    MemoryGuard& memory() { return memory_; }
    LiteralReclaimer& reclaimer() { return reclaimer_; }
    RunQueue& run_queue(std::size_t scheduler) {
        return run_queues_[options_.policy == PolicyKind::shared ? 0 : scheduler];
    }
    Activity& activity(std::size_t scheduler) { return activities_[scheduler]; }
    DirtyQueue& dirty_queue(DirtyKind kind) {
        return kind == DirtyKind::cpu ? dirty_cpu_ : dirty_io_;
    }
    std::span<const std::unique_ptr<Scheduler>> schedulers() const { return schedulers_; }

    static Term console(Stream stream) { return Term::port(static_cast<std::uint64_t>(stream)); }
    PortTable& ports() { return ports_; }
    // Makes a port of the driver that a term names, or gives null. Any scheduler may call it.
    std::function<std::unique_ptr<Port>(Term driver, Pid owner)> make_port;
    // If it is set, it is told of every process that ends, and crashes are its to report.
    std::function<void(Host&, Process&, const ExitCause&)> on_process_end;
    std::atomic<std::size_t> ports_with_unwritten_bytes = 0;
    // The program has asked for a signal, which can wake it, so it is never deadlocked.
    std::atomic<bool> awaits_os_signals = false;

private:
    void wake_all();

    RuntimeOptions options_;
    AtomTable& atoms_;
    CodeTable& code_;
    Library empty_library_;
    Library* library_ = &empty_library_;
    SharedState shared_;
    BlockDepot depot_;
    Epochs epochs_;
    ProcessTable processes_;
    Registry registry_;
    Idlers idlers_;
    std::vector<RunQueue> run_queues_;
    std::vector<Activity> activities_;
    Balancer balancer_;
    Inspection inspection_;
    FinalFlush final_flush_;
    MemoryGuard memory_{*this, options_.max_memory};
    LiteralReclaimer reclaimer_{*this};
    DirtyQueue dirty_cpu_;
    DirtyQueue dirty_io_{RuntimeOptions::dirty_io_threads, RuntimeOptions::most_dirty_io_threads};
    std::vector<std::unique_ptr<Scheduler>> schedulers_;
    PortTable ports_;  // after the schedulers, whose reactors they use
    Pid main_ = Pid::nobody();
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> has_os_signals_ = false;  // changed under the mutex
    std::mutex os_signals_mutex_;
    std::vector<Term> os_signals_;
    Outcome outcome_{Outcome::Kind::returned};
};

}  // namespace joist
