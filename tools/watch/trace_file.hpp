// The schedulers' events in Chrome's trace format, which Perfetto opens. For the thread that ran
// the VM.
#pragma once

#include <filesystem>

#include "sched/runtime.hpp"

namespace joist {

// For all schedulers together: 64 bytes each in memory, and about 130 in the file.
constexpr std::size_t most_trace_events = 500'000;

// Once the schedulers have stopped. Gives how many events were lost. Throws std::runtime_error.
std::size_t write_trace(Runtime& runtime, const std::filesystem::path& path);

}  // namespace joist
