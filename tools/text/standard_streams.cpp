#include "tools/text/standard_streams.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace joist {

std::error_code write_and_flush(std::FILE* file, std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() && std::fflush(file) == 0)
        return {};
    return {errno, std::generic_category()};
}

void write_output(std::string_view text) {
    const std::error_code error = write_and_flush(stdout, text);
    // A reader such as `head` has all that it wants.
    if (error && error != std::errc::broken_pipe)
        throw std::system_error(error, "cannot write to standard output");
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
