// The code that a Vm runs: its atoms, its modules, and the loader that finds more of them. One
// thread loads it, and the Vm's threads may then use its three public members.
#pragma once

#include "sched/runtime.hpp"
#include "tools/runtime/module_loader.hpp"

namespace joist {

class Program {
public:
    // Null after errors, which have been reported. Throws std::runtime_error if there is no main/1.
    static std::unique_ptr<Program> load(const ProgramSources& sources,
                                         bool is_for_simulation = false);

    // A program with no module loaded yet, for a tool that uses the loader itself. Throws
    // std::runtime_error as the ModuleLoader does.
    explicit Program(const ProgramSources& sources, bool is_for_simulation = false);

    // Code that is linked for a simulation has switch points, and is for no other kind of VM.
    bool is_for_simulation() const { return is_for_simulation_; }

    // For the Vm, which calls the first before it runs. The second needs a program from load().
    void add_extension_natives();
    void start(Runtime& runtime, const std::vector<std::string>& arguments);

    AtomTable atoms;
    CodeTable code;
    ModuleLoader loader;

private:
    bool is_for_simulation_;
    const Module* first_ = nullptr;  // null if the first file is Erlang source
    std::vector<std::string> erlang_sources_;
};

}  // namespace joist
