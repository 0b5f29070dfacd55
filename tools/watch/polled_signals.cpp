#include "tools/watch/polled_signals.hpp"

#include <csignal>

#include <cstdlib>
#include "tools/runtime/exit_code.hpp"
#include "tools/text/standard_streams.hpp"
#include "tools/watch/tables.hpp"

namespace joist {
namespace {

std::atomic<bool> has_interrupt = false;
std::atomic<bool> wants_report = false;

void note(int signal) {
    if (signal == SIGUSR1) wants_report = true;
    if (signal != SIGUSR1 && has_interrupt.exchange(true)) std::_Exit(exit_code::interrupted);
}

}  // namespace

// Without SA_RESTART, so that a wait for standard input or a reader ends too.
PolledSignals::PolledSignals() {
    struct sigaction action{};
    action.sa_handler = note;
    sigaction(SIGINT, &action, nullptr);
    sigaction(SIGTERM, &action, nullptr);
    action.sa_flags = SA_RESTART;
    sigaction(SIGUSR1, &action, nullptr);
}

bool PolledSignals::is_interrupted() const { return has_interrupt.load(std::memory_order_relaxed); }

void PolledSignals::poll(Runtime& runtime) const {
    if (is_interrupted()) runtime.stop({Outcome::Kind::interrupted});
    if (wants_report.load(std::memory_order_relaxed) && wants_report.exchange(false))
        write_error(process_report(runtime));
}

}  // namespace joist
