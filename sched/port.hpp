// A port: a task that stands for something outside the VM. One scheduler at a time runs it, which
// is the one that woke it. A driver's callback only sends its port a signal; the work is done when
// the port runs.
#pragma once

#include <atomic>

#include "sched/reactor.hpp"
#include "vm/natives/native.hpp"

namespace joist {

class Port;

// What a driver may ask of the scheduler that is running it. A completion given to that scheduler's
// reactor may use it too.
class PortHost {
public:
    virtual Reactor& reactor() = 0;
    // Sends the port a `port_event` that holds an immediate term.
    virtual void notify(Port& port, Term event) = 0;
    // Ends the wait of a process that sent `port_sync`.
    virtual void reply(Pid to, Term value) = 0;

protected:
    ~PortHost() = default;
};

class Port : public Task {
public:
    // A task costs this much, and one more for each thousand bytes.
    static constexpr std::size_t task_reductions = 200;
    static constexpr std::size_t bytes_per_reduction = 1000;
    // A process that leaves more than this unwritten waits until half of it is gone.
    static constexpr std::size_t busy_bytes = std::size_t{256} << 10;

    Port() : Task(Priority::port) { inbox.begin_waiting(); }
    Port(const Port&) = delete;
    Port& operator=(const Port&) = delete;
    virtual ~Port() = default;

    // Handles one signal. Its term does not outlast the call.
    virtual void accept(const Signal& signal, PortHost& host) = 0;
    // After each run of signals. Gives the bytes that were moved.
    virtual std::size_t proceed(PortHost& host) = 0;

    Term id = Term::nil();  // set by the runtime
    // Senders add to it, and the driver takes away what it is done with.
    std::atomic<std::size_t> queued_bytes = 0;
    std::atomic<bool> is_closed = false;
};

}  // namespace joist
