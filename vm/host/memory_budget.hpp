// What running code may ask of the limit on memory. Any thread may use it.
//
// The limit is where the VM begins to collect and to kill. The ceiling lies a little above it, and
// no large request is met past that.
#pragma once

#include "vm/term/identity.hpp"

namespace joist {

// Why a process is killed for memory.
enum class Blame : std::uint8_t { size, request, growth, spawning, activity };

class MemoryBudget {
public:
    // A request that can wait for room may go up to the limit, and the others up to the ceiling.
    enum class Purpose : std::uint8_t { patient_request, final_request, collection };
    enum class Wait : std::uint8_t { none, pending, over };

    virtual std::size_t limit() const = 0;

    // Says whether the process may take that much more. If so, the bytes are kept from others until
    // it reserves again or releases, since they show in no total before they are used.
    virtual bool reserve(Pid pid, std::size_t bytes, Purpose purpose) = 0;
    virtual void release(Pid pid) = 0;
    // As release(), once the process is on a scheduler, where a census can see what it has taken.
    virtual void settle(Pid pid) = 0;

    // Asks that room be made, by collecting other processes or killing one that is to blame.
    virtual void begin_wait(Pid pid, std::size_t bytes) = 0;
    // Gives `over` once, when all that can be done has been.
    virtual Wait poll_wait(Pid pid) = 0;
    // Calls begin_wait() and blocks until the wait is over. The calling thread must hold no
    // process.
    virtual void await_room(Pid pid, std::size_t bytes) = 0;

    // Whether more may be added to the memory that killing a process would not free: code,
    // persistent terms and the environment. `additions` counts the caller's, this one too.
    virtual bool admits_permanent(std::size_t additions) = 0;

protected:
    ~MemoryBudget() = default;
};

}  // namespace joist
