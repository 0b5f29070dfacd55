// Holds a test between its set-up and its load, so that shards can begin at one moment. Any thread
// may use it.
#pragma once

#include <atomic>

#include "vm/host/worker.hpp"

namespace joist::load {

struct StartGate {
    // Instant::max() while the time is not known. By default the gate is open.
    std::atomic<Instant> opens_at = Instant::min();
    std::atomic<bool> is_reached = false;
};

}  // namespace joist::load
