#include "tools/text/standard_streams.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace joist {

void write_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
        return;
    // A reader such as `head` has all that it wants.
    if (errno == EPIPE) return;
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

void write_error(std::string_view text) {
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

void report_error(std::string_view message) {
    write_error(fmt::format("joist: error: {}\n", message));
}

bool takes_colour(int descriptor) {
    return isatty(descriptor) != 0 && std::getenv("NO_COLOR") == nullptr;
}

}  // namespace joist
