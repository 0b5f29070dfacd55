#include "tools/watch/terminal.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>
#include <system_error>

namespace joist {
namespace {

// The other screen, without a cursor or wrapping; and back.
constexpr std::string_view enter_screen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view leave_screen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

constexpr std::array fatal_signals{SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,
                                   SIGILL,  SIGFPE, SIGUSR2, SIGALRM, SIGXCPU};

struct Taken {
    std::atomic<bool> is_taken = false;
    int screen = -1;
    int held = -1;
    bool holds_output = false;
    termios settings{};
} taken;

void write_all(int descriptor, std::string_view bytes) {
    for (ssize_t written = 0;
         !bytes.empty() && (written = write(descriptor, bytes.data(), bytes.size())) > 0;) {
        bytes.remove_prefix(static_cast<std::size_t>(written));
    }
}

// Makes only calls that a signal handler may.
void give_back() {
    if (!taken.is_taken.exchange(false)) return;
    write_all(taken.screen, leave_screen);
    tcsetattr(taken.screen, TCSAFLUSH, &taken.settings);
    dup2(taken.screen, STDERR_FILENO);
    if (taken.holds_output) dup2(taken.screen, STDOUT_FILENO);
    std::array<char, 4096> block;
    off_t offset = 0;
    for (ssize_t count = 0; (count = pread(taken.held, block.data(), block.size(), offset)) > 0;
         offset += count) {
        write_all(taken.screen, {block.data(), static_cast<std::size_t>(count)});
    }
}

void give_back_and_end(int signal) {
    give_back();
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
}

}  // namespace

Terminal::Terminal() {
    if (tcgetattr(STDERR_FILENO, &taken.settings) != 0) {
        throw std::runtime_error(
            "--top needs standard error to be a terminal; use --stats, or send the VM SIGUSR1");
    }
    std::FILE* held = std::tmpfile();
    if (held == nullptr)
        throw std::system_error(errno, std::generic_category(),
                                "--top cannot make a file for the program's output");
    taken.held = fcntl(fileno(held), F_DUPFD_CLOEXEC, 0);
    static_cast<void>(std::fclose(held));
    fcntl(taken.held, F_SETFL, O_APPEND);
    taken.screen = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    taken.holds_output = isatty(STDOUT_FILENO) != 0;
    taken.is_taken = true;
    static_cast<void>(std::at_quick_exit(give_back));
    for (const int signal : fatal_signals) {
        if (std::signal(signal, give_back_and_end) == SIG_IGN)
            static_cast<void>(std::signal(signal, SIG_IGN));
    }

    // Ctrl-Z would leave the shell on the other screen.
    termios by_key = taken.settings;
    by_key.c_lflag &= ~tcflag_t{ICANON | ECHO};
    by_key.c_cc[VMIN] = 1;
    by_key.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(taken.screen, TCSANOW, &by_key);
    write_all(taken.screen, enter_screen);
    dup2(taken.held, STDERR_FILENO);
    if (taken.holds_output) dup2(taken.held, STDOUT_FILENO);
}

Terminal::~Terminal() { give_back(); }

Terminal::Size Terminal::size() {
    winsize window{};
    ioctl(taken.screen, TIOCGWINSZ, &window);
    return window.ws_row != 0 ? Size{window.ws_row, window.ws_col} : Size{24, 80};
}

void Terminal::show(std::string_view text) {
    std::string bytes = "\x1b[H";
    for (const char c : text) bytes += c == '\n' ? "\x1b[K\n" : std::string(1, c);
    if (taken.is_taken) write_all(taken.screen, bytes + "\x1b[J");
}

std::optional<char> Terminal::read_key(std::chrono::milliseconds patience, int other) {
    std::array<pollfd, 2> watched{{{other, POLLIN, 0}, {taken.screen, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
    char key = 0;
    if (watched[1].revents == 0) return std::nullopt;
    if (read(taken.screen, &key, 1) == 1) return key;
    // The terminal has gone, or cannot be read, and would end every wait at once.
    poll(watched.data(), 1, static_cast<int>(patience.count()));
    return std::nullopt;
}

std::size_t Terminal::held_bytes() {
    return static_cast<std::size_t>(lseek(taken.held, 0, SEEK_END));
}

}  // namespace joist
