// Lives with the rule of SignalWatch, that Ctrl-C is blocked in every thread from the start of a
// run on. Any thread may use these.
#pragma once

#include <functional>
#include <thread>

#include "tools/text/quantities.hpp"

namespace joist::load {

// The thread takes no signal, so it may be started before the SignalWatch. A write of its own to a
// closed pipe, or past the limit on files, is then only an error.
std::jthread start_without_signals(std::function<void(const std::stop_token&)> body);

// For the time after a run. Waits that long, and returns true at once on Ctrl-C or SIGTERM.
bool is_interrupted_within(Duration time);

}  // namespace joist::load
