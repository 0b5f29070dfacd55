// What one pass through a scheduler's loop tells the thread that runs it.
#pragma once

#include <cstdint>

namespace joist {

enum class StepResult : std::uint8_t {
    worked,
    searching,  // it found nothing, but is worth stepping again for a moment before it sleeps
    idle,       // it may be put to sleep
    paused,     // for an Inspection, which the thread must wait out
    stopped,    // the VM has stopped, and the scheduler will never have more to do
};

}  // namespace joist
