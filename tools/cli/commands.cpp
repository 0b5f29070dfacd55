#include "tools/cli/commands.hpp"

#include <array>

#include "tools/load/extension.hpp"

namespace joist::cli {

std::span<const CommandDefinition* const> all_commands() {
#define JOIST_ADDRESS(command) &(command),
    static constexpr std::array commands{JOIST_COMMANDS(JOIST_ADDRESS)};
#undef JOIST_ADDRESS
    return commands;
}

std::vector<Extension> all_extensions() { return {load::extension()}; }

}  // namespace joist::cli
