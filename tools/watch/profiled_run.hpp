// --profile: samples one run of a real VM, and then writes the profile and prints its top ten. It
// must outlast the VM. One thread at a time may use it.
#pragma once

#include <filesystem>

#include "sched/runtime.hpp"
#include "tools/watch/cpu_profiler.hpp"

namespace joist {

class ProfiledRun {
public:
    // Throws std::runtime_error if the file could not be written.
    explicit ProfiledRun(std::filesystem::path path);

    // For RuntimeOptions.
    Profiler& profiler() { return profiler_; }

    // It starts a thread, and so must come after a SignalWatch has been made.
    void start() { profiler_.start(); }
    // Once the VM has been told to stop. Gives false if the file could not be written, and has then
    // said why.
    bool finish(Runtime& runtime);

private:
    std::filesystem::path path_;
    CpuProfiler profiler_;
};

}  // namespace joist
