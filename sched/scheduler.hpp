// A scheduler: a run queue, a timing wheel, an interpreter and a reactor. It starts no thread and
// never blocks. A runner calls step() while there is work, and puts it to sleep when there is none;
// only that runner's thread may touch it, unless a member says otherwise.
//
// A task that is woken joins the queue of the scheduler that woke it, rather than the one where it
// last ran. Processes that talk to each other thereby share a cache and take no lock, and stealing
// spreads whatever can really run in parallel.
#pragma once

#include "sched/run_queue.hpp"
#include "sched/runtime.hpp"
#include "sched/timers.hpp"

namespace joist {

class Scheduler final : public Host, public PortHost {
public:
    enum class Step : std::uint8_t {
        worked,
        searching,  // found nothing, but is worth stepping again for a moment before it sleeps
        idle,
        stopped,
    };

    Scheduler(Runtime& runtime, std::size_t index, std::unique_ptr<Reactor> reactor);
    ~Scheduler();

    Step step();
    // What the last step cost, with a least charge for each slice.
    Reductions last_charge() const { return last_charge_; }
    bool is_searching() const { return is_searching_; }

    // Between these two the runner lets the reactor sleep, until the deadline given at the latest.
    std::optional<Instant> fall_asleep();
    void wake_up();

    // Host: scheduler_host.cpp.
    Process* create_process() override;
    void launch(Process& process) override;
    void process_ended(Process& process, const ExitCause& cause) override;
    std::vector<Pid> processes() override;
    bool has_process(Pid pid) override;
    bool is_crowded() override;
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
    TimerId start_timer(Instant deadline, Term to, Signal* signal, ReferenceId owner) override;
    std::optional<Instant> read_timer(TimerId timer, ReferenceId owner) override;
    std::optional<Instant> cancel_timer(TimerId timer, ReferenceId owner) override;
    Term console(Stream stream) override;
    PortState port_command(Term port, Term binary) override;
    void port_sync(Term port, Pid from, Term value) override;
    Library& library() override;
    SystemFigures figures() override;
    void halt(int exit_code) override;

    // PortHost. Any thread may wake the reactor.
    Reactor& reactor() override { return *reactor_; }
    void notify(Port& port, Term event) override;
    void reply(Pid to, Term value) override;

private:
    void check_timers();
    void fire(TimerId id, const Timer& timer);
    bool run_ports();
    Process* pick_process();
    bool steal();
    void run(Process& process);
    void charge(Reductions used);
    Step finish_io();
    void stop_searching();
    void check_for_deadlock();
    void discard(const Timer& timer);
    void deliver(Port& port, Signal* signal);
    Timers* timers_of(TimerId timer);
    bool has_receiver(const Timer& timer);

    Runtime& runtime_;
    const std::size_t index_;
    std::unique_ptr<Reactor> reactor_;
    Interpreter interpreter_;
    TaskList ports_;
    Reductions until_poll_ = 0;
    Reductions last_charge_ = 0;
    std::uint64_t references_made_ = 0;
    bool is_searching_ = false;
    bool timers_are_behind_ = false;
    RunQueue run_queue_;                       // other schedulers steal from it
    alignas(cache_line_bytes) Timers timers_;  // other schedulers cancel in it
};

}  // namespace joist
