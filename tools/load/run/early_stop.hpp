// Stops a test when it misses a threshold that says `stop`. For the thread that collects the
// metrics.
#pragma once

#include "tools/load/metrics/verdict.hpp"
#include "tools/load/run/load_test.hpp"

namespace joist::load {

// Judges the results as they are at that time of the run, and notes in them why it stopped.
void stop_if_missed(LoadTest& test, Results& results, Duration now);

}  // namespace joist::load
