#include "sched/simulated_runner.hpp"

#include <random>

#include "sched/dirty_worker.hpp"
#include "sched/scheduler.hpp"

namespace joist {
namespace {

constexpr Duration time_per_reduction{2};
constexpr std::uint64_t steps_per_dirty_job = 16;

struct Thread {
    std::size_t index;
    bool is_asleep = false;
    Instant deadline = Instant::max();
};

}  // namespace

void run_simulated(Runtime& runtime, Simulation& simulation, std::uint64_t seed) {
    // The standard fixes this engine's output, but not that of the distributions.
    std::mt19937_64 random(seed);
    std::vector<Thread> threads;
    for (std::size_t i = 0; i < runtime.schedulers().size(); ++i) threads.push_back({i});

    std::array<DirtyWorker, 2> dirty{{{runtime, DirtyKind::io, 0}, {runtime, DirtyKind::cpu, 0}}};
    std::vector<std::size_t> ready;
    while (!threads.empty()) {
        ready.clear();
        for (std::size_t i = 0; i < threads.size(); ++i) {
            const Thread& thread = threads[i];
            if (!thread.is_asleep || simulation.is_woken[thread.index] ||
                thread.deadline <= simulation.now) {
                ready.push_back(i);
            }
        }
        // A dirty job is done whole, at a moment that the seed decides.
        auto* const worker = std::ranges::find_if(dirty, &DirtyWorker::has_job);
        if (worker != dirty.end() && (ready.empty() || random() % steps_per_dirty_job == 0)) {
            worker->step();
            continue;
        }
        if (ready.empty()) {
            simulation.now = std::ranges::min(threads, {}, &Thread::deadline).deadline;
            continue;
        }

        const std::size_t chosen = ready[random() % ready.size()];
        Thread& thread = threads[chosen];
        Scheduler& scheduler = *runtime.schedulers()[thread.index];
        if (std::exchange(thread.is_asleep, false)) {
            simulation.is_woken[thread.index] = false;
            scheduler.wake_up();
        }
        const Scheduler::Step step = scheduler.step();
        simulation.now += scheduler.last_charge() * time_per_reduction;
        if (step == Scheduler::Step::stopped) {
            threads.erase(threads.begin() + static_cast<std::ptrdiff_t>(chosen));
        } else if (step != Scheduler::Step::worked && scheduler.fall_asleep()) {
            thread.is_asleep = true;
            thread.deadline = scheduler.alarm().value_or(Instant::max());
        }
    }
}

}  // namespace joist
