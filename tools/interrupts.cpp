#include "tools/interrupts.hpp"

#include <csignal>
#include <cstdlib>

#include "tools/exit_code.hpp"

namespace joist {
namespace {

// Output that nobody is reading, or a long native, must not make Ctrl-C seem to do nothing.
constexpr timespec time_to_flush{1, 0};

}  // namespace

InterruptWatch::InterruptWatch(Runtime& runtime) {
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    pthread_sigmask(SIG_BLOCK, &interrupt, nullptr);
    thread_ = std::thread([this, &runtime, interrupt] {
        int received = 0;
        sigwait(&interrupt, &received);
        if (is_over_) return;
        runtime.stop({Outcome::Kind::interrupted});
        sigtimedwait(&interrupt, nullptr, &time_to_flush);
        if (!is_over_) std::_Exit(exit_code::interrupted);
    });
}

InterruptWatch::~InterruptWatch() {
    is_over_ = true;
    pthread_kill(thread_.native_handle(), SIGINT);
    thread_.join();
}

}  // namespace joist
