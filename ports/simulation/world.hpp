// Virtual time and chance: all that a simulated run depends on. Like everything in this folder, it
// belongs to the one thread that runs the simulation.
#pragma once

#include <bit>
#include <functional>
#include <map>
#include <random>
#include <vector>

#include "vm/assert.hpp"
#include "vm/host/worker.hpp"

namespace joist {

// The standard fixes the engine's output but not that of the distributions, so none is used.
class SeededRandom {
public:
    explicit SeededRandom(std::uint64_t seed) : engine_(seed) {}

    std::uint64_t below(std::uint64_t end) {
        JOIST_CHECK(end != 0);
        return engine_() % end;
    }
    bool one_in(std::uint64_t odds) { return below(odds) == 0; }
    bool with(double probability) {
        return static_cast<double>(engine_() >> 11) < probability * 0x1p53;
    }
    // From 1 to `most`, with each power of two as likely as the next.
    std::uint64_t any_size(std::uint64_t most) {
        return 1 + below(std::max<std::uint64_t>(most >> below(std::bit_width(most)), 1));
    }
    Duration up_to(Duration most) {
        return Duration(below(static_cast<std::uint64_t>(most.count()) + 1));
    }

private:
    std::mt19937_64 engine_;
};

struct World {
    // Not zero, which a trace takes for no time at all.
    static constexpr Instant beginning{std::chrono::seconds(1)};

    explicit World(std::size_t schedulers, std::uint64_t seed = 0)
        : chance(seed), is_woken(schedulers) {}

    // Plans an event. Those of one instant happen in the order that they were planned.
    void at(Instant time, std::function<void()> event) { events.emplace(time, std::move(event)); }

    SeededRandom chance;
    Instant now = beginning;
    std::multimap<Instant, std::function<void()>> events;
    std::vector<bool> is_woken;  // by scheduler: its sleep is to end
};

}  // namespace joist
