// How a simulation chooses among the interleavings of processes. A strategy may cut a slice short,
// and may hold back a process that a scheduler has picked, as if its core had been taken away.
#pragma once

#include <memory>

#include "ports/simulation/world.hpp"
#include "vm/interp/interpreter.hpp"

namespace joist {

class Scheduler;

enum class StrategyKind : std::uint8_t { random, pct, steady };
constexpr std::array<std::string_view, 3> strategy_names{"random", "pct", "steady"};

// This base class is itself the strategy `steady`, which leaves every choice to the schedulers.
class Strategy {
public:
    virtual ~Strategy() = default;

    // True if it holds the process, and will give it to Scheduler::take_back().
    virtual bool holds(Scheduler& /*scheduler*/, Process& /*process*/) { return false; }
    // Gives the process back at once, if it would otherwise hold it for that scheduler without
    // limit.
    virtual void stop_holding(Scheduler& /*scheduler*/, const Process& /*process*/) {}
    virtual Reductions slice_length(Reductions usual) { return usual; }
    // A process or a timer has been started, which others may now race against.
    virtual void note_rival() {}
    // Whether the running process is to end its slice before an operation on shared state.
    virtual bool switches() { return false; }
    virtual void end_slice(Pid /*pid*/, Slice::End /*end*/, bool /*has_switched*/) {}
    // Every scheduler is asleep until `next_event`. True if it has given one a process.
    virtual bool release(Instant /*next_event*/) { return false; }
    virtual void each_held(const std::function<void(const Process&)>& /*visit*/) const {}

protected:
    // No process is held up by more virtual time than this at once, so that a timeout with any
    // margin means what it says.
    static constexpr Duration longest_hold = std::chrono::milliseconds(2);
};

std::unique_ptr<Strategy> make_random_strategy(World& world);
std::unique_ptr<Strategy> make_pct_strategy(World& world);

}  // namespace joist
