// A scheduler: a policy for its run queue, a timing wheel, an interpreter and a reactor. It starts
// no thread and never blocks. A runner calls step() while there is work, and puts it to sleep when
// there is none; only that runner's thread may touch it, unless a member says otherwise.
#pragma once

#include <set>

#include "sched/platform/observer.hpp"
#include "sched/runtime.hpp"
#include "sched/state/trace.hpp"
#include "sched/timers/timers.hpp"
#include "sched/watching/snapshot.hpp"

namespace joist {

class Scheduler final : public Host,
                        public PortHost,
                        public ProcessService,
                        public NameService,
                        public TimerService,
                        public PortService,
                        public SystemService {
public:
    enum class Step : std::uint8_t {
        worked,
        searching,  // found nothing, but is worth stepping again for a moment before it sleeps
        idle,
        paused,  // for an Inspection, which the runner must wait out
        stopped,
    };

    Scheduler(Runtime& runtime, std::size_t index, std::unique_ptr<Reactor> reactor);
    ~Scheduler();

    Step step();
    // What the last step cost, with a least charge for each slice.
    Reductions last_charge() const { return last_charge_; }
    bool is_searching() const { return is_searching_; }

    // Between these two the runner lets the reactor sleep, until the alarm at the latest. If the
    // first gives false, work has come meanwhile, and the scheduler stays awake.
    bool fall_asleep();
    std::optional<Instant> alarm();
    void wake_up();

    // For an Observer, which is then asked before each slice and told of each signal.
    void set_observer(Observer* observer);
    // Of a process that it held.
    void take_back(Process& process);
    const Ready& ready() const { return ready_; }

    // Host: scheduler_host.cpp.
    bool switches_before(const SharedOperation& operation) override;
    Process* create_process() override;
    void launch(Process& process) override;
    void process_ended(Process& process, const ExitCause& cause) override;
    void report_memory_kill(const Process& process, std::size_t bytes, Blame blame) override;
    void schedule_system_task(std::unique_ptr<SystemTask> system_task) override;
    MemoryBudget& memory_budget() override { return runtime_.memory().meter(); }
    std::vector<Pid> all_pids() override;
    bool has_process(Pid pid) override;
    bool has_long_run_queue() override;
    bool has_other_work() override;
    ProcessState state_of(Pid pid) override;
    ProcessState settled_state_of(Pid pid) override;
    void elevate(Pid owing, const Process& asker) override;
    void begin_dirty_call(std::shared_ptr<DirtyCall> call) override;
    bool deliver(Pid to, Signal* signal) override;
    ReferenceId new_reference() override;
    bool register_name(Term name, Pid pid) override;
    bool unregister_name(Term name) override;
    std::optional<Pid> whereis(Term name) override;
    std::optional<Term> name_of(Pid pid) override;
    std::vector<Term> registered_names() override;
    Instant now() override;
    std::chrono::system_clock::time_point wall_time() override;
    ResourceUse resource_use() override;
    TimerId start_timer(const Timer& timer) override;
    std::optional<Instant> read_timer(TimerId timer, ReferenceId owner) override;
    std::optional<Instant> cancel_timer(TimerId timer, ReferenceId owner) override;
    Term open_port(Term driver, Pid owner) override;
    std::vector<Term> open_ports() override;
    Term console(Stream stream) override;
    PortState port_command(Term port, Term binary) override;
    void port_sync(Term port, Pid from, Term value) override;
    Library& library() override;
    std::vector<SchedulerStatistics> scheduler_statistics() override;
    std::size_t set_online(std::size_t count) override;
    SystemInfo info() override;
    void halt(int exit_code, std::optional<Duration> time_to_flush) override;

    // PortHost. Any thread may wake the reactor.
    Reactor& reactor() override { return *reactor_; }
    Host& host() override { return *this; }
    bool is_stopping() override { return runtime_.is_stopping(); }
    Port* add_port(std::unique_ptr<Port> port) override;
    void notify(Port& port, Term event) override;
    void reply(Pid to, Term value) override;
    FinalFlush& final_flush() override { return runtime_.final_flush(); }

    // For its policy.
    Runtime& runtime() { return runtime_; }
    std::size_t index() const { return index_; }
    RunQueue& run_queue() { return run_queue_; }
    Activity& activity() { return activity_; }
    bool is_active() const { return index_ < runtime_.balancer().active(); }
    void trace(TraceEvent event) {
        if (trace_.is_on()) [[unlikely]]
            add_to_trace(event);
    }

    // For the MemoryGuard.
    void complain(std::string_view lines);
    // For a process that has been sent a kill.
    void elevate(Pid owing);
    // As elevate(), but with one try, for a process that will live on.
    void elevate_once(Pid owing) {
        elevations_.push_front({.owing = owing, .is_tried_once = true});
    }
    // Its processes that have gone to dirty threads, with what they held as they left.
    const std::map<Pid, MemoryUsage>& away() const { return away_; }
    Timers& own_timers() { return timers_; }
    std::optional<Pid> addressee(const Timer& timer);
    void collect_parked(Process& process) { interpreter_.collect_parked(process, *this); }
    // The scheduler that holds this one may call these two.
    void finish_freeing();
    // Those that nobody would receive, and those that the `killed`, in order of pid, have started.
    void discard_timers(std::span<const Pid> killed);

    // For any thread.
    DirtyResults& dirty_results() { return dirty_results_; }
    // Nobody once it has run out of work.
    Pid last_run() const { return last_run_.load(std::memory_order_relaxed); }
    // Once it has stopped.
    const Trace& events() const { return trace_; }
    const std::vector<ProcessRow>& busiest_ended() const { return busiest_ended_; }

private:
    struct Elevation {
        Pid owing;
        Pid asker = Pid::nobody();
        std::uint8_t replies_taken = 0;  // by the asker, before it asked
        std::size_t next_try = 0;        // by elevation_steps_
        bool is_tried_once = false;
    };

    // The steps of the loop: scheduler.cpp.
    Reductions update_reduction_counters();
    void check_timers();
    void do_auxiliary_work();
    void take_back_dirty_work();
    void run_system_task();
    void poll_io();
    void tell_ready_ports();
    bool run_port_tasks();
    Process* pick_process();

    bool is_poll_due() const {
        return until_poll_ <= 0 ||
               (ready_.processes.empty() && ready_.ports.empty() && run_queue_.length() == 0);
    }
    void fire(TimerId id, const Timer& timer);
    void run(Port& port);
    void run(Process& process);
    bool is_let_run(Process& process);
    void place(Process& process, Slice::End end);
    Duration time_since(Instant start, Reductions used);
    void ask_for_help();
    void begin_task(const Task& task);
    Step go_idle();
    void stop_searching();
    bool has_dirty_work_out() const { return !away_.empty() || !dirty_calls_.empty(); }
    void check_for_deadlock();
    void discard(const Timer& timer);
    bool deliver(Port* port, Signal* signal);
    Timers* timers_of(TimerId timer);
    bool has_receiver(const Timer& timer);

    // Once the VM has stopped: scheduler_stopping.cpp.
    Step finish_io();
    bool awaits_readers();
    void keep_time_for_ports();
    void tell_every_port(Term event);
    std::optional<Instant> alarm_while_stopping();

    // Signals that are handled out of turn: scheduler_hurry.cpp.
    void serve_elevated();
    bool is_still_owed(const Elevation& debt);
    bool borrow(Pid pid);
    bool handle_signals_of(Process& process);

    // What the trace, the statistics and the system monitor are told: scheduler_watching.cpp.
    void refresh_watching();
    Slice run_watched(Process& process);
    void report_own_collections(Pid pid);
    void report_collections(Pid pid, std::span<const Collection> details);
    void report_dirty_job(const DirtyTicket& ticket);
    void report_mailbox(Process& process);
    void remember_ended(const Process& process);
    void tell_monitor(Pid pid, Term kind, Term details);
    void add_to_trace(TraceEvent event);

    Runtime& runtime_;
    const std::size_t index_;
    std::unique_ptr<Reactor> reactor_;
    Interpreter interpreter_;
    RunQueue& run_queue_;
    Activity& activity_;
    std::unique_ptr<Policy> policy_;
    Ready ready_;
    Reductions until_poll_ = 0;
    Reductions until_review_ = 0;
    Reductions last_charge_ = 0;
    Reductions backlog_ = 0;            // used since the queue was last empty
    std::deque<Elevation> elevations_;  // by next_try
    std::size_t elevation_steps_ = 0;
    std::map<Pid, MemoryUsage> away_;
    std::set<std::shared_ptr<DirtyCall>> dirty_calls_;  // begun here, and not back yet
    std::deque<std::unique_ptr<SystemTask>> system_tasks_;
    Observer* observer_ = nullptr;
    std::size_t held_processes_ = 0;
    std::uint64_t references_made_ = 0;
    std::atomic<Pid> last_run_ = Pid::nobody();
    bool is_searching_ = false;
    bool timers_are_behind_ = false;
    bool has_left_ = false;
    std::optional<Instant> wound_up_at_;  // only for the last scheduler to leave
    // Kept from the reactor, since no port may be looked up until the scheduler is awake.
    std::vector<std::pair<Term, unsigned>> readiness_;

    bool is_watched_ = false;
    std::size_t monitor_version_ = 0;
    MonitorSettings monitor_;
    Trace trace_;
    std::size_t traced_length_ = 0;
    std::vector<ProcessRow> busiest_ended_;

    // Other threads use these.
    alignas(cache_line_bytes) DirtyResults dirty_results_;
    alignas(cache_line_bytes) Timers timers_;
};

}  // namespace joist
