// What `joist explore` and `joist test --explore` share. Both run one seed after another quietly,
// with modules that are loaded once. A seed that fails is then run again as its replay would be,
// with fresh modules, and only a failure of that second run is reported. Any thread may use these,
// but only one at a time may use a ReusedProgram.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "tools/cli/run_options.hpp"

namespace joist::cli {

// How many of its last events a failure shows.
constexpr std::size_t usual_events = 25;

// The set-up of one run of a search, counting from 0. Its seed decides its strategy, unless the
// flags name one.
SimulatedRuntime::Setup explored_simulation(const SimulationFlags& flags, std::uint64_t run);

// The same run, but one that drops its output and keeps no events.
SimulatedRuntime::Setup quietened(SimulatedRuntime::Setup setup);

// Loading takes far longer than most runs, so a search keeps its modules from one run to the next.
class ReusedProgram {
public:
    // It never gives null.
    using Load = std::function<std::unique_ptr<Program>()>;

    explicit ReusedProgram(Load load, std::unique_ptr<Program> loaded = nullptr)
        : load_(std::move(load)), program_(std::move(loaded)) {}

    // Loads the modules again if the last run has changed them, or after stop_reusing().
    Program& for_next_run();
    // For when a run has failed, and its repetition has passed: runs then depend on earlier ones.
    void stop_reusing() { is_reusable_ = false; }

private:
    Load load_;
    std::unique_ptr<Program> program_;
    bool is_reusable_ = true;
};

}  // namespace joist::cli
