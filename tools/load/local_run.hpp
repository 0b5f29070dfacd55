// Runs a planned test in this OS process, once or as the trials of a search, and writes its
// reports. For the main thread, before it has started any other.
#pragma once

#include <string>

#include "tools/load/load_tester.hpp"
#include "tools/load/metrics/verdict.hpp"
#include "tools/load/run/bound_natives.hpp"
#include "tools/runtime/vm.hpp"

namespace joist::load {

// The module must have a function of that name.
const Function& function_in(const Module& module, Term name);

// What the results say of a test before it has measured anything. `target` names the test.
Results blank_results(const LoadPlan& plan, const std::string& target);

// Gives the exit code, or ends the OS process with it as Vm::quick_exit() does.
int run_here(const LoadRequest& request, LoadPlan& plan, const std::string& target,
             Program& program, BoundNatives& natives);

}  // namespace joist::load
