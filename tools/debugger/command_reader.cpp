#include "tools/debugger/command_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "tools/debugger/command_syntax.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::debugger {
namespace {

constexpr const char* command_prompt = "(joist) ";

}  // namespace

CommandReader::CommandReader(std::vector<std::string> names)
    : input_(fdopen(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), "r")),
      is_terminal_(isatty(STDIN_FILENO) != 0) {
    if (input_ == nullptr)
        throw std::system_error(errno, std::generic_category(), "cannot read commands");
    if (!is_terminal_ || isatty(STDOUT_FILENO) == 0) return;
    editor_ = open_line_editor(input_.get(), command_prompt, std::move(names));
    if (editor_ == nullptr)
        write_error("joist: lines cannot be edited, since libedit is not installed\n");
}

std::optional<std::string> CommandReader::read() {
    if (editor_ != nullptr) return editor_->read();
    if (is_terminal_) write_output(command_prompt);
    std::optional<std::string> line = read_plainly();
    if (!is_terminal_ && line && line->find_first_not_of(" \t") != std::string::npos)
        write_output(fmt::format("{}{}\n", command_prompt, printable(*line, true)));
    return line;
}

// Of a line that is too long, it keeps just enough for that to be noticed.
std::optional<std::string> CommandReader::read_plainly() {
    std::string line;
    int c = std::getc(input_.get());
    if (c == EOF) return std::nullopt;
    for (; c != EOF && c != '\n' && c != '\r'; c = std::getc(input_.get())) {
        if (line.size() <= most_command_bytes) line += static_cast<char>(c);
    }
    return line;
}

}  // namespace joist::debugger
