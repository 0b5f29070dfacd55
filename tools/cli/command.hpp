// What a command of `joist` consists of. Each is in a file of its own, NAME_command.cpp, and is
// listed in commands.hpp. Only the main thread uses them.
#pragma once

#include <CLI/CLI.hpp>
#include <memory>
#include <string>
#include <vector>

namespace joist::cli {

// The words after `--`, which are for the program that is run.
using Arguments = std::vector<std::string>;

// One use of a command. The constructor of a derived class adds the command's options to a
// CLI::App, and binds them to its own members.
class Command {
public:
    Command() = default;
    Command(const Command&) = delete;
    Command& operator=(const Command&) = delete;
    virtual ~Command() = default;

    // Is called once the options have been parsed. Returns the exit code, or throws
    // std::runtime_error for wrong usage, or for a file or a resource that it cannot have.
    virtual int run(const Arguments& arguments) = 0;
};

struct CommandDefinition {
    const char* name;
    const char* summary;  // the command's line in `joist --help`
    const char* footer;   // what its own --help shows below the options
    std::unique_ptr<Command> (*make)(CLI::App& app);
    bool takes_arguments = false;
};

template <class Derived>
std::unique_ptr<Command> make_command(CLI::App& app) {
    return std::make_unique<Derived>(app);
}

}  // namespace joist::cli
