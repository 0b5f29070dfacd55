// The commands of `joist-run`, which `tools/dev run` builds in much less time than all of `joist`.
#include "tools/cli/commands.hpp"

#include <array>

namespace joist::cli {

std::span<const CommandDefinition* const> all_commands() {
    static constexpr std::array commands{&run_command};
    return commands;
}

std::vector<Extension> all_extensions() { return {}; }

}  // namespace joist::cli
