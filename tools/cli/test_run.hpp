// Runs one test in a VM of its own, and words its failure. For the main thread of the child that
// run_isolated() makes.
#pragma once

#include "tools/cli/run_options.hpp"
#include "tools/cli/test_isolation.hpp"
#include "tools/cli/test_search.hpp"

namespace joist::cli {

// On real schedulers. It may end the OS process, once it has given its verdict.
void run_test(const TestFunction& test, const RunOptions& options, const TestProgress& progress);

// In a VM that has yet to run, on the calling thread. Gives the failure, or "" if the test passes.
std::string run_test_in(Vm& vm, Program& program, const TestFunction& test);

// In simulations, under one seed after another, until one fails or `runs` have passed.
void explore_test(const TestFunction& test, const RunOptions& options, const SimulationFlags& flags,
                  std::uint64_t runs, const TestProgress& progress);

}  // namespace joist::cli
