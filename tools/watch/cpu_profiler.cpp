#include "tools/watch/cpu_profiler.hpp"

#include <pthread.h>

#include <ctime>
#include <random>
#include <utility>

#include "vm/assert.hpp"

namespace joist {

// The lock is for the profiler's thread, and for the one that finishes the profile.
class CpuProfiler::Thread final : public ThreadProfile {
public:
    // It is made on the thread that it stands for.
    explicit Thread(OwedTime* owed) : owed_(owed) {
        pthread_getcpuclockid(pthread_self(), &clock_);
        accounted_ = cpu_time();
    }

    void add_sample(const CallStack& stack, Duration time) override {
        const std::lock_guard lock(mutex_);
        totals_.add(stack, time);
    }

    void begin_timing(const CallStack& stack) override {
        const std::lock_guard lock(mutex_);
        JOIST_ASSERT(timed_.empty() && !stack.empty());
        timed_ = stack;
        timed_since_ = cpu_time();
    }

    void end_timing() override {
        const std::lock_guard lock(mutex_);
        JOIST_ASSERT(!timed_.empty());
        const Duration time = cpu_time() - timed_since_;
        accounted_ += time;
        totals_.add(timed_, time);
        timed_.clear();
    }

    void leave() override {
        const std::lock_guard lock(mutex_);
        if (owed_ != nullptr) totals_.add({{StackEntry::Kind::scheduler}}, owed_->take());
        owed_ = nullptr;
    }

    // What a scheduler used before it fell asleep waits for a tick that finds it awake.
    void tick() {
        const std::lock_guard lock(mutex_);
        if (owed_ == nullptr || !timed_.empty()) return;
        const Duration now = cpu_time();
        owed_->add(now - std::exchange(accounted_, now));
    }

    // Work that is still going on counts as far as it has got.
    void add_to(StackTotals& all) {
        const std::lock_guard lock(mutex_);
        all.add_all(totals_);
        if (!timed_.empty()) {
            all.add(timed_, cpu_time() - timed_since_);
        } else if (owed_ != nullptr) {
            all.add({{StackEntry::Kind::unfinished}}, owed_->take());
        }
    }

private:
    // The thread must still exist.
    Duration cpu_time() const {
        timespec time{};
        clock_gettime(clock_, &time);
        return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
    }

    std::mutex mutex_;
    OwedTime* owed_;  // null if the thread gets no ticks
    clockid_t clock_{};
    Duration accounted_{};  // how much of its CPU time has been timed, or added to `owed_`
    CallStack timed_;       // empty unless something is being timed
    Duration timed_since_{};
    StackTotals totals_;
};

CpuProfiler::CpuProfiler() = default;

CpuProfiler::~CpuProfiler() { end_ticks(); }

void CpuProfiler::start() { ticker_ = std::thread(&CpuProfiler::tick_until_over, this); }

ThreadProfile& CpuProfiler::enrol(OwedTime* owed) {
    const std::lock_guard lock(mutex_);
    return *threads_.emplace_back(std::make_unique<Thread>(owed));
}

// The period is random, so that the ticks cannot keep step with a program's timers.
void CpuProfiler::tick_until_over() {
    std::minstd_rand random;
    std::uniform_int_distribution<Duration::rep> period(mean_period.count() / 2,
                                                        mean_period.count() * 3 / 2);
    std::unique_lock lock(mutex_);
    while (!changed_.wait_for(lock, Duration(period(random)), [this] { return is_over_; })) {
        for (const std::unique_ptr<Thread>& thread : threads_) thread->tick();
    }
}

void CpuProfiler::end_ticks() {
    {
        const std::lock_guard lock(mutex_);
        is_over_ = true;
        changed_.notify_all();
    }
    if (ticker_.joinable()) ticker_.join();
}

StackTotals CpuProfiler::finish() {
    end_ticks();
    StackTotals all;
    const std::lock_guard lock(mutex_);
    for (const std::unique_ptr<Thread>& thread : threads_) thread->add_to(all);
    return all;
}

}  // namespace joist
