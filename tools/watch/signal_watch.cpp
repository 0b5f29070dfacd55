#include "tools/watch/signal_watch.hpp"

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tools/exit_code.hpp"
#include "tools/watch/tables.hpp"

namespace joist {
namespace {

// Output that nobody is reading, or a long native, must not make Ctrl-C seem to do nothing.
constexpr timespec time_to_flush{1, 0};

sigset_t set_of(std::initializer_list<int> signals) {
    sigset_t set;
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    return set;
}

}  // namespace

SignalWatch::SignalWatch(Runtime& runtime, Stops stops)
    : runtime_(runtime), watched_(set_of({SIGINT, SIGUSR1})) {
    if (stops == Stops::on_terminate_too) sigaddset(&watched_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &watched_, nullptr);
    thread_ = std::thread(&SignalWatch::watch, this);
}

SignalWatch::~SignalWatch() {
    is_over_ = true;
    pthread_kill(thread_.native_handle(), SIGINT);
    thread_.join();
}

void SignalWatch::watch() {
    for (int received = 0; sigwait(&watched_, &received) == 0 && received == SIGUSR1;) {
        if (unanswered_++ == 0) reporter_ = std::jthread(&SignalWatch::report, this);
    }
    if (is_over_) return;
    runtime_.stop({Outcome::Kind::interrupted});
    const sigset_t interrupt = set_of({SIGINT});
    sigtimedwait(&interrupt, nullptr, &time_to_flush);
    if (!is_over_) std::quick_exit(exit_code::interrupted);
}

// One report answers every signal that came before it began. Later ones get another.
void SignalWatch::report() {
    for (unsigned asked = unanswered_; asked != 0; asked = unanswered_ -= asked) {
        static_cast<void>(std::fputs(process_report(runtime_).c_str(), stderr));
    }
}

}  // namespace joist
