// Runs a Joist program inside a C++ one: see docs/embedding.md.
// Usage: embed FILE [ARG...]
#include <csignal>
#include <iostream>

#include "tools/runtime/vm.hpp"

int main(int argc, char** argv) try {
    if (argc < 2) return 2;
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    const auto program = joist::Program::load({.files = {argv[1]}});
    if (program == nullptr) return 2;  // the errors are on standard error
    joist::Vm vm(*program, {.schedulers = 2});
    vm.start({argv + 2, argv + argc});
    vm.run();
    return vm.report_outcome();
} catch (const std::runtime_error& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
