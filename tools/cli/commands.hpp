// The list of the commands of `joist`, in the order that `joist --help` shows them.
//
// To add the command NAME, write NAME_command.cpp, which defines `NAME_command`, and add a line
// here.
#pragma once

#include <span>
#include <vector>

#include "tools/cli/command.hpp"
#include "tools/runtime/extension.hpp"

#define JOIST_COMMANDS(COMMAND) \
    COMMAND(run_command)        \
    COMMAND(explore_command)    \
    COMMAND(test_command)       \
    COMMAND(debug_command)      \
    COMMAND(load_command)       \
    COMMAND(import_command)     \
    COMMAND(report_command)     \
    COMMAND(compare_command)    \
    COMMAND(shard_command)      \
    COMMAND(build_command)      \
    COMMAND(asm_command)        \
    COMMAND(dis_command)        \
    COMMAND(check_command)      \
    COMMAND(fmt_command)        \
    COMMAND(lsp_command)        \
    COMMAND(reference_command)

namespace joist::cli {

#define JOIST_DECLARE(command) extern const CommandDefinition command;
JOIST_COMMANDS(JOIST_DECLARE)
#undef JOIST_DECLARE

// These two are all that ties the command line to the tools. commands.cpp defines them for `joist`,
// and only_run/commands.cpp for a program that has only `joist run`.
std::span<const CommandDefinition* const> all_commands();
std::vector<Extension> all_extensions();

}  // namespace joist::cli
