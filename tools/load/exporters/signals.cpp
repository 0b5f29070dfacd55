#include "tools/load/exporters/signals.hpp"

#include <csignal>
#include <utility>

namespace joist::load {
namespace {

class AllSignalsBlocked {
public:
    AllSignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    AllSignalsBlocked(const AllSignalsBlocked&) = delete;
    AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
    ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace

std::jthread start_without_signals(std::function<void(const std::stop_token&)> body) {
    const AllSignalsBlocked blocked;
    return std::jthread(std::move(body));
}

bool is_interrupted_within(Duration time) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    const std::chrono::seconds second(1);
    const timespec limit{time / second, (time % second).count()};
    return sigtimedwait(&stops, nullptr, &limit) > 0;
}

}  // namespace joist::load
