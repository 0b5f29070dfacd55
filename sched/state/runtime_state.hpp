// What the schedulers of one VM share. It is the part of a Runtime that does not depend on how a
// scheduler works, and so is what the parts of a scheduler are given.
//
// One thread sets it up and tears it down while no scheduler runs. In between, any scheduler may
// use it, and other threads may use the members that say so.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "sched/balancing/balancer.hpp"
#include "sched/dirty/dirty_queue.hpp"
#include "sched/ports/final_flush.hpp"
#include "sched/ports/port_table.hpp"
#include "sched/processes/process_table.hpp"
#include "sched/processes/registry.hpp"
#include "sched/state/runtime_options.hpp"
#include "sched/sync/idlers.hpp"
#include "sched/sync/inspection.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {

struct SchedulerState;

// Why a VM stopped.
struct Outcome {
    enum class Kind : std::uint8_t { returned, crashed, deadlocked, halted, interrupted, refused };

    Kind kind;
    int halt_code = 0;
    std::string report{};  // for a crash, a deadlock or what cannot be simulated: whole lines
};

class RuntimeState {
public:
    // The library must outlast the run.
    void use_library(Library& library) { library_ = &library; }
    Library& library() { return *library_; }

    // Starts the process whose end stops the VM. The argument is copied.
    void start_main(const Export& function, Term argument);
    Pid main() const { return main_; }

    // For any thread. The first call decides the outcome. The schedulers then finish their I/O and
    // stop. An interruption cuts that short, even if it comes later.
    void stop(Outcome outcome);
    bool is_stopping() const { return stopping_.load(std::memory_order_relaxed); }
    // It may be read once the schedulers have stopped.
    const Outcome& outcome() const { return outcome_; }

    // For any thread: has a scheduler start a process that tells the program of a signal from the
    // operating system, which is an atom such as `sigterm`.
    void pass_on_os_signal(Term signal);
    // These two are the scheduler's side of that, between two slices.
    bool has_os_signals() const { return has_os_signals_.load(std::memory_order_relaxed); }
    void deliver_os_signals(Host& host);

    // These five are for any thread.
    Instant now();
    std::vector<SchedulerStatistics> scheduler_statistics();
    // Empty under a policy that follows no plan.
    std::optional<PlanView> migration_plan();
    // Wakes a scheduler that has just been given something to do, if it is asleep.
    void wake_scheduler(std::size_t scheduler);
    // Calls `read` while no process changes, but for those whose state says that they are running.
    void inspect(const std::function<void()>& read);
    // Calls `read` while every other scheduler is held between two steps. The caller must not be in
    // a slice itself. If the others cannot be held soon, it gives up and calls nothing.
    void inspect_from(const SchedulerState& caller, const std::function<void()>& read);

    const RuntimeOptions& options() const { return options_; }
    AtomTable& atoms() { return atoms_; }
    CodeTable& code() { return code_; }
    SharedState& shared() { return shared_; }
    BlockDepot& depot() { return depot_; }
    ProcessTable& processes() { return processes_; }
    PortTable& ports() { return ports_; }
    Registry& registry() { return registry_; }
    Epochs& epochs() { return epochs_; }
    Idlers& idlers() { return idlers_; }
    Balancer& balancer() { return balancer_; }
    Inspection& inspection() { return inspection_; }
    FinalFlush& final_flush() { return final_flush_; }
    RunQueue& run_queue(std::size_t scheduler) {
        return run_queues_[options_.policy == PolicyKind::shared ? 0 : scheduler];
    }
    Activity& activity(std::size_t scheduler) { return activities_[scheduler]; }
    DirtyQueue& dirty_queue(DirtyThreadKind kind) {
        return kind == DirtyThreadKind::cpu ? dirty_cpu_ : dirty_io_;
    }
    // In the order of the schedulers' indexes.
    std::span<SchedulerState* const> scheduler_states() const { return scheduler_states_; }

    // The ports of standard output and standard error are the first two to be made.
    static Term console(Stream stream) { return Term::port(static_cast<std::uint64_t>(stream)); }

    // Makes a port of the driver that a term names, or gives null. Any scheduler may call it.
    std::function<std::unique_ptr<Port>(Term driver, Pid owner)> make_port;
    // If it is set, it is told of every process that ends, and must report crashes itself.
    std::function<void(Host&, Process&, const ExitCause&)> on_process_end;
    std::atomic<std::size_t> ports_with_unwritten_bytes = 0;
    std::atomic<std::size_t> system_tasks_left = 0;  // on all the schedulers
    // The program has asked for a signal from the operating system. That could wake it at any time,
    // so it never counts as deadlocked.
    std::atomic<bool> awaits_os_signals = false;

protected:
    RuntimeState(const RuntimeOptions& options, std::size_t schedulers, Instant start,
                 AtomTable& atoms, CodeTable& code);
    ~RuntimeState() = default;

    void add_scheduler(SchedulerState& state);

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
    DirtyQueue dirty_cpu_;
    DirtyQueue dirty_io_{RuntimeOptions::dirty_io_threads, RuntimeOptions::most_dirty_io_threads};
    std::vector<SchedulerState*> scheduler_states_;
    PortTable ports_;
    Pid main_ = Pid::nobody();
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> has_os_signals_ = false;  // changed under the mutex
    std::mutex os_signals_mutex_;
    std::vector<Term> os_signals_;
    Outcome outcome_{Outcome::Kind::returned};
};

}  // namespace joist
