// The modules that a command line names, loaded, with the main/1 of the first.
#pragma once

#include "sched/runtime.hpp"
#include "tools/module_loader.hpp"

namespace joist {

class Program {
public:
    // Null after errors, which have been reported. Throws std::runtime_error if there is no main/1.
    static std::unique_ptr<Program> load(const Sources& sources, bool is_for_simulation);

    void start(Runtime& runtime, const std::vector<std::string>& arguments);

    Program(const Sources& sources, bool is_for_simulation)
        : code(interpreter_stubs(), is_for_simulation), loader(atoms, code, sources) {}

    AtomTable atoms;
    CodeTable code;
    ModuleLoader loader;

private:
    const Module* first_ = nullptr;  // unless it has yet to be compiled
    std::vector<std::string> erlang_sources_;
};

}  // namespace joist
