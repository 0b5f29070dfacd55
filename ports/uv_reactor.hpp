// A reactor over a libuv loop and the real clocks. Reactor says which threads may use it.
#pragma once

#include <memory>

#include "sched/platform/reactor.hpp"

namespace joist {

// The descriptors that one takes: four for libuv's loop, a timerfd, an eventfd and an epoll set.
constexpr std::size_t descriptors_per_uv_reactor = 7;

// Throws std::system_error. It may be destroyed only when it expects no I/O.
std::unique_ptr<Reactor> make_uv_reactor();

}  // namespace joist
