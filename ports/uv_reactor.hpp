// A reactor over a libuv loop and the real clocks.
#pragma once

#include <memory>

#include "sched/platform/reactor.hpp"

namespace joist {

// The descriptors that one takes: four for the loop, a timer and a way to wake it.
constexpr std::size_t descriptors_per_uv_reactor = 7;

// Throws std::system_error. It may be destroyed only when it expects no I/O.
std::unique_ptr<Reactor> make_uv_reactor();

}  // namespace joist
