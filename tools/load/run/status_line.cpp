#include "tools/load/run/status_line.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "tools/text/standard_streams.hpp"

namespace joist::load {
namespace {

constexpr std::chrono::milliseconds time_between_redraws{250};
constexpr std::chrono::milliseconds time_between_logged_lines{5000};

// A line that wrapped could not be drawn over.
std::size_t usable_columns() {
    winsize size{};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    return size.ws_col != 0 ? size.ws_col - 1U : 79;
}

}  // namespace

StatusLine::StatusLine(bool is_quiet)
    : is_quiet_(is_quiet), redraws_(!is_quiet && isatty(STDERR_FILENO) != 0) {}

void StatusLine::show(const std::function<std::string()>& describe) {
    const auto now = std::chrono::steady_clock::now();
    if (is_quiet_ ||
        now < shown_at_ + (redraws_ ? time_between_redraws : time_between_logged_lines))
        return;
    shown_at_ = now;
    write_error(redraws_ ? '\r' + describe().substr(0, usable_columns()) + "\x1b[K"
                         : describe() + '\n');
}

void StatusLine::write_above(std::string_view line) {
    erase();
    write_error(std::string(line) + '\n');
}

void StatusLine::erase() const {
    if (redraws_) write_error("\r\x1b[K");
}

}  // namespace joist::load
