// The run-time system of one VM: its schedulers, the state that they share, and what keeps their
// memory in bounds. It has no threads and finds no code. A ThreadedRunner or a simulation steps the
// schedulers, and a Library gives them modules. A program that embeds Joist gets all of these put
// together from the class Vm, in tools/runtime.
//
// One thread sets it up and tears it down while no scheduler runs. RuntimeState says who may use
// what in between.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "sched/memory/literal_reclaimer.hpp"
#include "sched/memory/memory_guard.hpp"
#include "sched/platform/observer.hpp"
#include "sched/state/runtime_state.hpp"

namespace joist {

class Scheduler;

class Runtime final : public RuntimeState {
public:
    // There is a scheduler for each reactor. The consoles are indexed by Stream.
    Runtime(const RuntimeOptions& options, std::vector<std::unique_ptr<Reactor>> reactors,
            std::array<std::unique_ptr<Port>, 2> consoles, AtomTable& atoms, CodeTable& code);
    ~Runtime();

    std::span<const std::unique_ptr<Scheduler>> schedulers() const { return schedulers_; }
    MemoryMeter& meter() { return meter_; }
    MemoryGuard& memory() { return memory_; }
    LiteralReclaimer& reclaimer() { return reclaimer_; }

    // While no scheduler is in a step. From then on, one thread must run all of them. Null takes
    // the observer away.
    void set_observer(Observer* observer);

private:
    MemoryMeter meter_;
    LiteralReclaimer reclaimer_;
    MemoryGuard memory_;
    std::vector<std::unique_ptr<Scheduler>> schedulers_;
};

}  // namespace joist
