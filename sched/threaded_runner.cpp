#include "sched/threaded_runner.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "sched/dirty_worker.hpp"
#include "sched/scheduler.hpp"

namespace joist {
namespace {

// Waking a thread takes tens of microseconds, and costs the waker several. A scheduler that runs
// out of work therefore looks for more for about that long before it sleeps.
constexpr int searches_before_sleep = 40;
constexpr int pauses_between_searches = 32;

// A tick that came during a sleep would be taken for the work that follows it.
void sleep_until_needed(Scheduler& scheduler) {
    SchedulerState& own = scheduler.state();
    if (own.profile != nullptr) own.profile->begin_timing({{StackEntry::Kind::scheduler}});
    own.reactor->sleep(scheduler.alarm());
    if (own.profile != nullptr) own.profile->end_timing();
}

void loop(Scheduler& scheduler, Inspection& inspection) {
    // A thread that only woke for a timer, and found nothing, goes straight back to sleep.
    int searches_left = 0;
    const int searches = scheduler.runtime().options().saves_cpu ? 0 : searches_before_sleep;
    while (true) {
        const Scheduler::Step step = scheduler.step();
        if (step == Scheduler::Step::stopped) return;
        if (step == Scheduler::Step::paused) {
            inspection.pause(scheduler.index());
        } else if (step == Scheduler::Step::worked) {
            searches_left = searches;
        } else if (step == Scheduler::Step::searching && searches_left-- > 0) {
            for (int i = 0; i < pauses_between_searches; ++i) spin_pause();
        } else if (scheduler.fall_asleep()) {
            sleep_until_needed(scheduler);
            scheduler.wake_up();
            searches_left = scheduler.is_searching() ? searches : 0;
        }
    }
}

}  // namespace

ThreadedRunner::ThreadedRunner(Runtime& runtime) : runtime_(runtime) {
    sched_getaffinity(0, sizeof all_cpus_, &all_cpus_);
    for (const DirtyThreadKind kind : {DirtyThreadKind::cpu, DirtyThreadKind::io}) {
        runtime.dirty_queue(kind).start_thread = [this, kind](std::size_t number) {
            return start_dirty(kind, number);
        };
    }
}

ThreadedRunner::~ThreadedRunner() {
    for (const DirtyThreadKind kind : {DirtyThreadKind::cpu, DirtyThreadKind::io})
        runtime_.dirty_queue(kind).close();
}

void ThreadedRunner::run() {
    const std::size_t count = runtime_.schedulers().size();
    spdlog::debug("starting {} schedulers", count);
    std::vector<std::jthread> threads;
    try {
        while (threads.size() + 1 < count)
            threads.emplace_back(&ThreadedRunner::run_scheduler, this, threads.size() + 1);
    } catch (const std::system_error& error) {
        stop_for_want_of(fmt::format("scheduler {} of {}", threads.size() + 2, count), error);
        for (std::size_t index = threads.size() + 1; index < count; ++index)
            runtime_.inspection().retire(index);
    }
    run_scheduler(0);
}

// Every computation ends, so one thread can do them all. A call to the system may wait for another
// that is behind it in the queue, so a program must be able to count on the usual I/O threads.
bool ThreadedRunner::start_dirty(DirtyThreadKind kind, std::size_t number) {
    try {
        const std::lock_guard lock(mutex_);
        dirty_threads_.emplace_back(&ThreadedRunner::run_dirty, this, kind, number);
        return true;
    } catch (const std::system_error& error) {
        const bool is_io = kind == DirtyThreadKind::io;
        if (number < (is_io ? RuntimeOptions::dirty_io_threads : 1))
            stop_for_want_of(is_io ? "dirty I/O" : "dirty CPU work", error);
        return false;
    }
}

void ThreadedRunner::stop_for_want_of(std::string_view thread, const std::system_error& error) {
    if (!runtime_.is_stopping()) has_lacked_thread_ = true;
    runtime_.stop({Outcome::Kind::crashed, 0,
                   fmt::format("joist: error: out of memory or threads: cannot start a thread for "
                               "{}: {}\n",
                               thread, error.code().message())});
}

void ThreadedRunner::run_scheduler(std::size_t index) {
    if (const std::vector<int>& bindings = runtime_.options().bindings; !bindings.empty()) {
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(bindings[index], &own);
        if (sched_setaffinity(0, sizeof own, &own) != 0)
            spdlog::warn("scheduler {} cannot be bound to CPU {}", index + 1, bindings[index]);
    }
    SchedulerState& own = *runtime_.scheduler_states()[index];
    if (Profiler* profiler = runtime_.options().profiler)
        own.profile = &own.interpreter.enrol(*profiler, true);
    loop(*runtime_.schedulers()[index], runtime_.inspection());
    if (own.profile != nullptr) own.profile->leave();
    runtime_.inspection().retire(index);
}

// The scheduler that started it may be bound to one CPU.
void ThreadedRunner::run_dirty(DirtyThreadKind kind, std::size_t number) {
    if (!runtime_.options().bindings.empty()) sched_setaffinity(0, sizeof all_cpus_, &all_cpus_);
    DirtyWorker worker(runtime_, kind, number);
    if (Profiler* profiler = runtime_.options().profiler) worker.enrol(*profiler);
    while (worker.step()) {
    }
}

}  // namespace joist
