#include "sched/threaded_runner.hpp"

#include <spdlog/spdlog.h>

#include <thread>

#include "sched/scheduler.hpp"

namespace joist {
namespace {

// Waking a thread takes tens of microseconds, and costs the waker several. A scheduler that runs
// out of work therefore looks for more for about that long before it sleeps.
constexpr int searches_before_sleep = 40;
constexpr int pauses_between_searches = 32;

void run(Scheduler& scheduler) {
    // A thread that only woke for a timer, and found nothing, goes straight back to sleep.
    int searches_left = 0;
    while (true) {
        const Scheduler::Step step = scheduler.step();
        if (step == Scheduler::Step::stopped) return;
        if (step == Scheduler::Step::worked) {
            searches_left = searches_before_sleep;
        } else if (step == Scheduler::Step::searching && searches_left-- > 0) {
            for (int i = 0; i < pauses_between_searches; ++i) spin_pause();
        } else {
            scheduler.reactor().sleep(scheduler.fall_asleep());
            scheduler.wake_up();
            searches_left = scheduler.is_searching() ? searches_before_sleep : 0;
        }
    }
}

}  // namespace

void run_on_threads(Runtime& runtime) {
    const auto schedulers = runtime.schedulers();
    spdlog::debug("starting {} schedulers", schedulers.size());
    std::vector<std::jthread> threads;
    try {
        for (const std::unique_ptr<Scheduler>& scheduler : schedulers.subspan(1)) {
            threads.emplace_back([&scheduler] { run(*scheduler); });
        }
    } catch (const std::system_error&) {
        runtime.stop({Outcome::Kind::interrupted});
        throw;
    }
    run(*schedulers.front());
}

}  // namespace joist
