// Joist's own messages and results, on standard output and standard error. What a running program
// writes goes through the console's ports instead. Any thread may use these.
#pragma once

#include <cstdio>
#include <string_view>
#include <system_error>

namespace joist {

// Gives the error, if there is one.
std::error_code write_and_flush(std::FILE* file, std::string_view bytes);

// Writes and flushes. Throws std::system_error, unless the failure is that the reader has gone.
void write_output(std::string_view text);

// A failure is ignored, since there is nowhere to report it.
void write_error(std::string_view text);

// Writes the line `joist: error: MESSAGE` to standard error.
void report_error(std::string_view message);

// Whether the descriptor leads to a terminal, and NO_COLOR is not set.
bool takes_colour(int descriptor);

}  // namespace joist
