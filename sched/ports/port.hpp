// A port: a task that stands for something outside the VM. One scheduler at a time runs it. The
// reactor only sends it a signal; the work is done when the port runs.
#pragma once

#include <atomic>
#include <memory>

#include "sched/platform/reactor.hpp"
#include "sched/ports/final_flush.hpp"

namespace joist {

class Port;

// What a driver may ask of the scheduler that is running it. A completion given to that scheduler's
// reactor may use it too.
class PortHost {
public:
    virtual Host& host() = 0;
    virtual Reactor& reactor() = 0;
    // The VM has ended, and only what was accepted for writing still matters.
    virtual bool is_stopping() = 0;
    // Gives the port its id. Null at the limit.
    virtual Port* add_port(std::unique_ptr<Port> port) = 0;
    // Sends the port a `port_event` that holds a small integer, or one of those of FinalFlush.
    virtual void notify(Port& port, Term event) = 0;
    // Ends the wait of a process that sent `port_sync` or `port_call`.
    virtual void reply(Pid to, Term value) = 0;
    virtual FinalFlush& final_flush() = 0;

protected:
    ~PortHost() = default;
};

class Port : public Task {
public:
    // A task costs this much, and one more for each thousand bytes.
    static constexpr std::size_t task_reductions = 200;
    static constexpr std::size_t bytes_per_reduction = 1000;
    // A process that leaves more than this unwritten to the console waits until half of it is gone.
    static constexpr std::size_t busy_bytes = std::size_t{256} << 10;

    // The `port_event` on which a port closes at once, drops what it holds, and makes sure that its
    // reader sees a failure. The MemoryGuard sends it to ports whose owners have ended.
    static constexpr Term evict = "evict"_atom;

    Port() : Task(Priority::port) { inbox.begin_waiting(); }
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;
    virtual ~Port() = default;

    // Handles a chain of signals, whose terms do not outlast the call. Gives the bytes that it
    // moved.
    virtual std::size_t run(const Signal* signals, PortHost& host) = 0;

    // These two are for while it is not running: the process that answers for its memory, if there
    // is one, and about how much that is.
    virtual std::optional<Pid> holder() const { return std::nullopt; }
    virtual std::size_t held_bytes() const { return 0; }

    Term id = Term::nil();
    // For the console: senders add to it, and the driver takes away what it is done with.
    std::atomic<std::size_t> queued_bytes = 0;
    // Programs see it as closed, though it may still have bytes to write.
    std::atomic<bool> is_closed = false;
    // The driver sets these two as it runs. A port that is finished is run once more, on the
    // signals that came too late, and then freed.
    bool has_unwritten_bytes = false;
    bool is_finished = false;
    bool is_evicted = false;  // only for the MemoryGuard
};

}  // namespace joist
