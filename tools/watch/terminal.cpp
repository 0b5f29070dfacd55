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
#include "vm/assert.hpp"

namespace joist {
namespace {

// The other screen, without a cursor or wrapping; and back.
constexpr std::string_view enter_screen = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view leave_screen = "\x1b[?7h\x1b[?25h\x1b[?1049l";

constexpr std::array fatal_signals{SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGSEGV, SIGBUS,
                                   SIGILL,  SIGFPE, SIGUSR2, SIGALRM, SIGXCPU};

struct TerminalState {
    std::atomic<bool> is_taken = false;
    int screen = -1;
    int held = -1;
    bool holds_output = false;
    termios settings{};
} terminal_state;

void write_all(int descriptor, std::string_view bytes) {
    for (ssize_t written = 0;
         !bytes.empty() && (written = write(descriptor, bytes.data(), bytes.size())) > 0;) {
        bytes.remove_prefix(static_cast<std::size_t>(written));
    }
}

// Makes only calls that a signal handler may.
void restore_terminal() {
    if (!terminal_state.is_taken.exchange(false)) return;
    write_all(terminal_state.screen, leave_screen);
    tcsetattr(terminal_state.screen, TCSAFLUSH, &terminal_state.settings);
    dup2(terminal_state.screen, STDERR_FILENO);
    if (terminal_state.holds_output) dup2(terminal_state.screen, STDOUT_FILENO);
    std::array<char, 4096> block;
    off_t offset = 0;
    for (ssize_t count = 0;
         (count = pread(terminal_state.held, block.data(), block.size(), offset)) > 0;
         offset += count) {
        write_all(terminal_state.screen, {block.data(), static_cast<std::size_t>(count)});
    }
}

void restore_terminal_and_die(int signal) {
    restore_terminal();
    static_cast<void>(std::signal(signal, SIG_DFL));
    static_cast<void>(std::raise(signal));
}

}  // namespace

Terminal::Terminal() {
    JOIST_ASSERT(!terminal_state.is_taken);
    if (tcgetattr(STDERR_FILENO, &terminal_state.settings) != 0) {
        throw std::runtime_error(
            "--top needs standard error to be a terminal; use --stats, or send the VM SIGUSR1");
    }
    std::FILE* held = std::tmpfile();
    if (held == nullptr)
        throw std::system_error(errno, std::generic_category(),
                                "--top cannot make a file for the program's output");
    terminal_state.held = fcntl(fileno(held), F_DUPFD_CLOEXEC, 0);
    static_cast<void>(std::fclose(held));
    fcntl(terminal_state.held, F_SETFL, O_APPEND);
    terminal_state.screen = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
    terminal_state.holds_output = isatty(STDOUT_FILENO) != 0;
    terminal_state.is_taken = true;
    static_cast<void>(std::at_quick_exit(restore_terminal));
    for (const int signal : fatal_signals) {
        if (std::signal(signal, restore_terminal_and_die) == SIG_IGN)
            static_cast<void>(std::signal(signal, SIG_IGN));
    }

    // Ctrl-Z would leave the shell on the other screen.
    termios by_key = terminal_state.settings;
    by_key.c_lflag &= ~tcflag_t{ICANON | ECHO};
    by_key.c_cc[VMIN] = 1;
    by_key.c_cc[VSUSP] = _POSIX_VDISABLE;
    tcsetattr(terminal_state.screen, TCSANOW, &by_key);
    write_all(terminal_state.screen, enter_screen);
    dup2(terminal_state.held, STDERR_FILENO);
    if (terminal_state.holds_output) dup2(terminal_state.held, STDOUT_FILENO);
}

Terminal::~Terminal() { restore_terminal(); }

Terminal::Size Terminal::size() {
    winsize window{};
    ioctl(terminal_state.screen, TIOCGWINSZ, &window);
    return window.ws_row != 0 ? Size{window.ws_row, window.ws_col} : Size{24, 80};
}

void Terminal::show(std::string_view text) {
    std::string bytes = "\x1b[H";
    for (const char c : text) bytes += c == '\n' ? "\x1b[K\n" : std::string(1, c);
    if (terminal_state.is_taken) write_all(terminal_state.screen, bytes + "\x1b[J");
}

std::optional<char> Terminal::read_key(std::chrono::milliseconds timeout, int other) {
    std::array<pollfd, 2> watched{{{other, POLLIN, 0}, {terminal_state.screen, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
    char key = 0;
    if (watched[1].revents == 0) return std::nullopt;
    if (read(terminal_state.screen, &key, 1) == 1) return key;
    // The terminal has gone, or cannot be read, and would end every wait at once.
    poll(watched.data(), 1, static_cast<int>(timeout.count()));
    return std::nullopt;
}

std::size_t Terminal::held_bytes() {
    return static_cast<std::size_t>(lseek(terminal_state.held, 0, SEEK_END));
}

}  // namespace joist
