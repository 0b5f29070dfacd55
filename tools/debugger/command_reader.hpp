// Reads the user's commands from what was standard input when it was made. On a terminal it edits
// them with libedit. From anything else it echoes them, so that the output reads as a session does.
// For the main thread.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/debugger/line_editor.hpp"

namespace joist::debugger {

class CommandReader {
public:
    // The names are those that Tab completes. Throws std::system_error.
    explicit CommandReader(std::vector<std::string> names);

    bool is_terminal() const { return is_terminal_; }
    // Prompts, and gives the next line, or nothing at the end of the input.
    std::optional<std::string> read();

private:
    struct Closer {
        void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
    };

    std::optional<std::string> read_plainly();

    std::unique_ptr<std::FILE, Closer> input_;
    bool is_terminal_;
    std::unique_ptr<LineEditor> editor_;  // or null
};

}  // namespace joist::debugger
