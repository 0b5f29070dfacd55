// Splits commands into words as a POSIX shell would, and runs nothing. Any thread may use this.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

struct ShellCommand {
    std::size_t line = 1;
    std::vector<std::string> words{};
};

// It knows quotes, bash's $'...', escapes, comments, `;` and `&&`. What a command is piped or
// redirected into is left out. `expand` gives the text for a variable, by its name. Anything else
// that a shell would expand throws std::runtime_error, as does a quote that is not closed.
std::vector<ShellCommand> split_shell_commands(
    std::string_view text, const std::function<std::string(const std::string&)>& expand);

}  // namespace joist::load
