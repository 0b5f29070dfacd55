#include "tools/debugger/interrupts.hpp"

#include <atomic>
#include <cstdlib>

#include "tools/runtime/exit_code.hpp"

namespace joist::debugger::interrupts {
namespace {

std::atomic<bool> has_come = false;

void note_interrupt(int /*signal*/) {
    if (has_come.exchange(true)) std::_Exit(exit_code::interrupted);
}

}  // namespace

void catch_them() {
    struct sigaction action{};
    action.sa_handler = note_interrupt;
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, nullptr);
}

bool is_pending() { return has_come.load(std::memory_order_relaxed); }

void clear() { has_come = false; }

Blocked::Blocked() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
}

Blocked::~Blocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace joist::debugger::interrupts
