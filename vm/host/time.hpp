// The VM's units of time. The clock itself is the host's, so that a simulation can replace it.
#pragma once

#include <chrono>

namespace joist {

using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::steady_clock::time_point;

}  // namespace joist
