// `joist debug`. The main thread calls it. Start reading this folder here:
//
//   stop_points        puts an operation before each line as a function is linked
//   run                one run of the program, on a thread that pauses inside those operations
//   navigator          moves forwards by resuming a run, and backwards by replaying it in a new one
//   catalogue          what the source files say: their text, and the names of registers
//   activations        the line that each call has reached, and the values that it no longer holds
//   frames, views      read a paused process, and put it into words
//   session            the commands, which come from a command_reader
//
// A pause blocks the thread in the middle of a slice. No process yields, allocates or uses a
// reduction for the debugger, so a seed gives the same run with it as without it.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/runtime/vm.hpp"

namespace joist::debugger {

// What to debug.
struct Request {
    ProgramSources sources;
    VmOptions vm;  // a real run must have one scheduler
    std::optional<SimulatedRuntime::Setup> simulation;
    std::vector<std::string> arguments;
    std::filesystem::path input = "/dev/null";  // the program's standard input

    // Gives null after errors, which it has reported.
    std::function<std::unique_ptr<Program>(const ProgramSources&, bool is_for_simulation)> load =
        Program::load;
    // If it is set, it runs a test in place of main/1, and gives the failure or "".
    std::function<std::string(Program&, Vm&)> run_test;
};

// Obeys the commands on standard input until they end. It then ends the OS process, or returns the
// exit code. Throws std::runtime_error if the program cannot be started.
int debug(const Request& request);

}  // namespace joist::debugger
