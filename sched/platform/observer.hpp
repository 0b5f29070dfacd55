// What a scheduler tells, and asks of, something that follows its every move. An ordinary VM has no
// observer, and then each of these costs one test of a pointer. A simulation is one.
//
// This folder is the whole seam between the schedulers and what they run on:
//
//   time and I/O   a Reactor for each scheduler, with its Network; SystemMemory for the VM
//   threads        a scheduler starts none and never blocks, so whoever calls Scheduler::step() and
//                  DirtyWorker::step() decides what runs where
//   the observer   this file
//
// Running code has a seam of its own, in `vm`. Code that is linked for a simulation has switch
// points, which reach the observer through Host::switches_before(), and natives reach the operating
// system only through SystemHooks.
//
// An observed VM must be run by one thread, which is the one that calls all of these. Schedulers
// rely on that: none is in a step while another is, so they never wait for each other.
#pragma once

#include <optional>

#include "vm/interp/interpreter.hpp"

namespace joist {

class Observer {
public:
    // The scheduler has picked this process. Gives nothing to hold it back, and must then pass it
    // to Scheduler::take_back() later. Otherwise end_slice() follows.
    virtual std::optional<SliceOptions> begin_slice(std::size_t scheduler, Process& process) = 0;
    virtual void end_slice(Slice::End end) = 0;
    // Whether the running process is to end its slice before this operation.
    virtual bool switches_before(const SharedOperation& operation) = 0;
    // How long that much work is to count as, since the observer's clock stands still in a step.
    virtual Duration time_for(Reductions reductions) const = 0;

    // The process is to handle its signals out of turn, so it must not be held back for long.
    virtual void stop_holding(std::size_t scheduler, const Process& process) = 0;
    // These two come before and after it does so.
    virtual void begin_elevation(Pid pid) = 0;
    virtual void end_elevation() = 0;
    virtual void begin_port_task(Term port) = 0;

    virtual void note_launch(const Process& process) = 0;
    virtual void note_end(const Process& process, const ExitCause& cause) = 0;
    // Whether it has stopped the VM with its own report of a crash, so that no other is wanted.
    virtual bool has_failed_on_crash() const = 0;
    virtual void note_delivery(Pid to, const Signal& signal) = 0;
    virtual void note_timer_started() = 0;
    virtual void note_timer_fired(Instant deadline) = 0;
    // The scheduler that is in its step takes the lock of that run queue.
    virtual void note_queue_lock(std::size_t queue) = 0;

protected:
    ~Observer() = default;
};

}  // namespace joist
