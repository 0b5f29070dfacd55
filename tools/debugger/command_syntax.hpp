// Takes apart what the user types. Any thread may use these. Each throws a CommandError for text
// that it cannot take.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "vm/term/identity.hpp"

namespace joist::debugger {

// A command that cannot be obeyed. The session reports it, and goes on.
struct CommandError : std::runtime_error {
    using std::runtime_error::runtime_error;
};

constexpr std::size_t most_command_bytes = 4096;

// A line or a function, as it is written: `12`, `app.jasm:12`, `app:12`, `f`, `f/2` or `app:f/2`.
struct Place {
    std::string owner;       // a file or a module; empty for that of the selected frame
    std::uint32_t line = 0;  // 0 for a function
    std::string function;
    std::optional<std::uint32_t> arity;
};

// None for an empty line or a comment. Spaces and commas part words, except between single quotes.
std::vector<std::string> split_words(std::string_view line);

Place parse_place(std::string_view word);
// Nothing unless it starts with `<`.
std::optional<Pid> parse_pid(std::string_view word);
std::uint32_t parse_number(std::string_view word, std::uint32_t least, std::uint32_t most);
// An atom's text, without any quotes around it.
std::string unquoted(std::string_view word);

}  // namespace joist::debugger
