// Time, sleep and I/O: the whole outside world, as a scheduler and its drivers see it. Each
// scheduler has its own reactor, and only its thread may use it, except where a member says
// otherwise, and for now() and wake().
// Nothing else in the VM reads a clock or blocks, so a simulated reactor makes a run repeatable.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <system_error>

#include "sched/platform/network.hpp"
#include "vm/host/host.hpp"

namespace joist {

class Reactor {
public:
    using Completion = std::function<void(std::error_code)>;

    // What a descriptor has become ready for, as a bit set.
    enum Readiness : std::uint8_t { readable = 1, writable = 2, hung_up = 4 };

    virtual ~Reactor() = default;

    // Set by the scheduler, and called from poll() and sleep().
    std::function<void(Term port, unsigned readiness)> on_ready;

    virtual Instant now() = 0;
    virtual std::chrono::system_clock::time_point wall_time() = 0;

    virtual ResourceUse resource_use() = 0;

    // Runs the completions that are ready, without blocking.
    virtual void poll() = 0;
    // Blocks until the deadline, a wake() or a completion, which it runs. It may return early.
    virtual void sleep(std::optional<Instant> deadline) = 0;
    // Ends the sleep that is going on, or else the next one.
    virtual void wake() = 0;
    // Some write has yet to complete.
    virtual bool is_writing() const = 0;
    // Some write has yet to complete, or some descriptor is being watched.
    virtual bool expects_io() const = 0;

    // Tells the port each time that the descriptor, which must not block, *becomes* ready, and at
    // once if it is. Any thread may end a watch, and must before it closes the descriptor.
    virtual std::error_code watch(int descriptor, Term port) = 0;
    virtual void unwatch(int descriptor) = 0;

    // It is the same for all the reactors of a VM.
    virtual Network& network() = 0;

    // Writes all of `bytes`. One write to a stream must complete before the next begins.
    virtual void write(Stream stream, std::string bytes, Completion completion) = 0;
};

}  // namespace joist
