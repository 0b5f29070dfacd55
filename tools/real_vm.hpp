// A VM on libuv, with the console, the drivers, the environment and the modules of the real world.
// One thread sets it up.
#pragma once

#include "ports/drivers/console.hpp"
#include "sched/runtime.hpp"
#include "tools/module_loader.hpp"
#include "tools/process_memory.hpp"

namespace joist {

class RealVm {
public:
    // Throws std::runtime_error if there are too few descriptors for the schedulers.
    RealVm(RuntimeOptions options, std::size_t schedulers, AtomTable& atoms, CodeTable& code,
           ModuleLoader& loader);

    Runtime& runtime() { return *runtime_; }
    std::error_code output_error() const { return output_->error(); }

    // Freeing a million processes one by one would only keep the user waiting, so this ends the
    // program. It returns, with the code, only where there is a leak checker.
    int leave(int exit_code);

private:
    const Console* output_;
    std::optional<Runtime> runtime_;
    std::optional<ProcessMemory> memory_;
};

}  // namespace joist
