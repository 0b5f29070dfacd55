// Line editing, history and completion, by libedit. The library is opened only here, so that no
// other use of Joist pays for it. For the main thread.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace joist::debugger {

class LineEditor {
public:
    virtual ~LineEditor() = default;

    // Gives nothing at the end of the input. Ctrl-C drops the line, and begins another.
    virtual std::optional<std::string> read() = 0;
};

// The input is a terminal, and must outlast the editor. Tab completes the first word of a line to
// one of `words`. Null if libedit cannot be had.
std::unique_ptr<LineEditor> open_line_editor(std::FILE* input, std::string prompt,
                                             std::vector<std::string> words);

}  // namespace joist::debugger
