// All that running code may ask of the world. A scheduler implements it, and only its thread may
// call it.
#pragma once

#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include "vm/code/library.hpp"
#include "vm/proc/process.hpp"
#include "vm/proc/worker.hpp"

namespace joist {

// The longest wait: about a hundred years.
constexpr std::int64_t max_timeout_ms = std::int64_t{3} << 40;

constexpr bool is_timeout(Term milliseconds) {
    return milliseconds.is_size() && milliseconds.small_value() <= max_timeout_ms;
}

enum class Stream : std::uint8_t { output, error };

enum class PortState : std::uint8_t {
    ready,
    busy,    // the command was accepted, but a process should use port_sync() before it goes on
    closed,  // the command was dropped
};

// Delivers its signal to a pid, a port or a name, never before the deadline. Without a signal, it
// delivers a `timeout` that holds its id.
struct Timer {
    Instant deadline;
    Term to;
    Signal* signal = nullptr;
    ReferenceId owner = ReferenceId::none;
    Pid starter = Pid::nobody();  // answers for the timer's memory while it lives
};

// Why a process ended.
struct ExitCause {
    enum class Kind : std::uint8_t { returned, error, exit, signal };

    Kind kind;
    Term reason;               // without the stack trace
    Term trace = Term::nil();  // where it was
};

// The counts and the time are since the VM started.
struct SchedulerFigures {
    std::size_t queue_length;
    bool is_busy;
    std::optional<int> cpu;  // the one that it is bound to
    Duration busy_time;
    std::size_t reductions;
    std::size_t switches;
    std::size_t steals;      // tasks that it took
    std::size_t migrations;  // tasks that it sent or fetched by the plan
    std::size_t sleeps;
    std::size_t collections;
    std::size_t freed_words;
};

struct SystemFigures {
    std::size_t schedulers;
    std::size_t online;
    std::size_t dirty_cpu_threads;  // at most
    std::size_t dirty_io_threads;
    std::size_t usable_cpus;
    std::size_t scheduler_id;  // from 1
    std::size_t process_count;
    std::size_t process_limit;
    std::size_t port_limit;
    std::size_t process_bytes;  // processes with their heaps, stacks and signals
    std::size_t binary_bytes;
};

// Of the whole VM, as the operating system counts it.
struct ResourceUse {
    Duration cpu_time;
    std::size_t resident_bytes;
};

// What a process is about to do that others could see or change.
struct SharedOperation {
    const Site* site = nullptr;
    const FunctionName* native = nullptr;
    std::span<const Term> arguments{};
};

class Host;

// Work that an ended process has left.
class Chore {
public:
    // In one turn: so many signals are sent, or messages or objects freed.
    static constexpr std::size_t most_items = 1024;

    virtual ~Chore() = default;
    // True once it is done.
    virtual bool take_turn(Host& host) = 0;
    // If it does, doing it all at once would take memory rather than free it.
    virtual bool sends_signals() const { return false; }
};

class Host : public Worker {
public:
    // In a simulation, any such operation may end the slice.
    bool is_simulated = false;
    // There are so few processes that each could keep a small nursery and stack while it waits.
    bool is_roomy = false;
    virtual bool switches_before(const SharedOperation& operation) = 0;

    Signal* make_signal(SignalKind kind, Term term) {
        return Signal::create(blocks(), copier(), kind, term);
    }

    // Processes. A new one is null at the limit; it runs once it is launched.
    virtual Process* create_process() = 0;
    virtual void launch(Process& process) = 0;
    // Called once its inbox is closed, and before anyone is told.
    virtual void process_ended(Process& process, const ExitCause& cause) = 0;
    // Says on standard error that it is being killed for holding that much memory.
    virtual void report_overdraft(const Process& process, std::size_t bytes, Blame blame) = 0;
    // Does the rest of it between slices.
    virtual void take_on(std::unique_ptr<Chore> chore) = 0;
    virtual bool has_process(Pid pid) = 0;
    // So many others are waiting to run that a process should not keep memory it can do without.
    virtual bool is_crowded() = 0;
    // Long work here would keep something else waiting, so it belongs on a dirty thread.
    virtual bool has_other_work() = 0;
    // Gives `free` if there is no such process.
    virtual ProcessState state_of(Pid pid) = 0;
    // Likewise, and also if it has signals to handle that may change this.
    virtual ProcessState settled_state_of(Pid pid) = 0;

    // The running process has a high priority, and is about to await a reply from `owing`, which
    // must get to handle its signals even if it is starved.
    virtual void hurry(Pid owing, const Process& asker) = 0;
    virtual void begin_dirty_call(std::shared_ptr<DirtyCall> call) = 0;

    // Takes the signal. False if there is no such process or port.
    virtual bool deliver(Pid to, Signal* signal) = 0;
    virtual ReferenceId new_reference() = 0;

    // Names.
    virtual bool register_name(Term name, Pid pid) = 0;
    virtual bool unregister_name(Term name) = 0;
    virtual std::optional<Pid> whereis(Term name) = 0;
    virtual std::optional<Term> name_of(Pid pid) = 0;
    virtual std::vector<Term> registered_names() = 0;

    // Time.

    virtual std::chrono::system_clock::time_point wall_time() = 0;
    virtual ResourceUse resource_use() = 0;
    virtual TimerId start_timer(const Timer& timer) = 0;
    // Both give the deadline, if the timer is still running, `owner` is the one it was given, and
    // the process that it is for has not ended.
    virtual std::optional<Instant> read_timer(TimerId timer, ReferenceId owner) = 0;
    virtual std::optional<Instant> cancel_timer(TimerId timer, ReferenceId owner) = 0;

    // Ports.
    // A new one is linked to its owner, who must still make its own end of the link. Gives none()
    // if there is no such driver, and too_large() at the limit.
    virtual Term open_port(Term driver, Pid owner) = 0;
    virtual std::vector<Term> ports() = 0;
    virtual Term console(Stream stream) = 0;
    virtual PortState port_command(Term port, Term binary) = 0;
    // Has a busy port reply with `value`, an immediate, once it has room again.
    virtual void port_sync(Term port, Pid from, Term value) = 0;

    // Schedulers.
    virtual std::vector<SchedulerFigures> scheduler_figures() = 0;
    // From 1 to their number. Gives how many were online.
    virtual std::size_t set_online(std::size_t count) = 0;

    virtual SystemFigures figures() = 0;
    // Without a limit, the end waits until sockets and programs have taken what is queued for them.
    virtual void halt(int exit_code, std::optional<Duration> time_to_flush) = 0;

protected:
    using Worker::Worker;
    ~Host() = default;
};

}  // namespace joist
