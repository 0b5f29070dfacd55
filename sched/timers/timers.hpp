// A scheduler's timers. Only the owner starts and fires them, but a process may have moved by the
// time that it cancels one, so the wheel is behind a lock that is nearly always the owner's.
#pragma once

#include <mutex>

#include "sched/timers/timing_wheel.hpp"
#include "vm/assert.hpp"
#include "vm/spin_lock.hpp"

namespace joist {

class Timers {
public:
    Timers(std::size_t scheduler, Instant start) : scheduler_(scheduler), wheel_(start) {}

    static std::size_t scheduler_of(TimerId id) {
        return static_cast<std::uint64_t>(id) >> TimingWheel::handle_bits;
    }

    // A message may be large, and its process may end long before it is due. So each timer that has
    // one looks at two others, and passes to `discard` those that no longer `matter`.
    TimerId start(const Timer& timer, auto matters, auto discard) {
        const std::lock_guard lock(lock_);
        for (int looks = timer.signal != nullptr ? 2 : 0; looks > 0; --looks) {
            const std::optional<TimingWheel::Handle> other = wheel_.next_in_turn();
            if (other && !matters(*wheel_.find(*other))) discard(wheel_.remove(*other));
        }
        may_have_any_ = true;
        return id_of(wheel_.start(timer));
    }

    // For any thread. Both are empty unless the timer is running and has that owner.
    std::optional<Timer> read(TimerId id, ReferenceId owner) {
        const std::lock_guard lock(lock_);
        const Timer* timer = find(id, owner);
        return timer != nullptr ? std::optional(*timer) : std::nullopt;
    }
    std::optional<Timer> cancel(TimerId id, ReferenceId owner) {
        const std::lock_guard lock(lock_);
        return find(id, owner) != nullptr ? std::optional(wheel_.remove(handle_of(id)))
                                          : std::nullopt;
    }

    // For the owner, which need not read the clock while this is false.
    bool may_have_any() const { return may_have_any_; }

    std::optional<Instant> next_deadline() {
        const std::lock_guard lock(lock_);
        return wheel_.next_deadline();
    }

    // Calls `fire(id, timer)` for up to `most` timers that are due, and says whether more may be.
    // It holds the lock meanwhile, so that a cancel which fails finds the signal already sent.
    bool fire_due(Instant now, std::size_t most, auto fire) {
        const std::lock_guard lock(lock_);
        for (; most != 0; --most) {
            const std::optional<TimingWheel::Handle> due = wheel_.next_due(now);
            if (!due) break;
            JOIST_ASSERT(wheel_.find(*due)->deadline <= now);
            fire(id_of(*due), wheel_.remove(*due));
        }
        may_have_any_ = wheel_.size() != 0;
        return most == 0;
    }

    // For any thread: removes timers, passing each to `discard`, until it meets one that `matters`.
    // Gives true if it met one.
    bool discard_until(auto matters, auto discard) {
        const std::lock_guard lock(lock_);
        while (const std::optional<TimingWheel::Handle> handle = wheel_.any()) {
            if (matters(*wheel_.find(*handle))) return true;
            discard(wheel_.remove(*handle));
        }
        return false;
    }

    // The rest is for any thread.
    std::size_t size_of_level(std::size_t level) const { return wheel_.size_of_level(level); }
    WheelView view() {
        const std::lock_guard lock(lock_);
        return wheel_.view();
    }
    void each(auto visit) {
        const std::lock_guard lock(lock_);
        wheel_.each([&visit](TimingWheel::Handle, const Timer& timer) { visit(timer); });
    }
    void discard_unless(auto matters, auto discard) {
        const std::lock_guard lock(lock_);
        wheel_.each([&](TimingWheel::Handle handle, const Timer& timer) {
            if (!matters(timer)) discard(wheel_.remove(handle));
        });
    }
    void shrink() {
        const std::lock_guard lock(lock_);
        wheel_.shrink();
    }

private:
    TimerId id_of(TimingWheel::Handle handle) const {
        return TimerId{scheduler_ << TimingWheel::handle_bits | handle};
    }
    static TimingWheel::Handle handle_of(TimerId id) {
        return static_cast<std::uint64_t>(id) % (std::uint64_t{1} << TimingWheel::handle_bits);
    }
    const Timer* find(TimerId id, ReferenceId owner) const {
        JOIST_ASSERT(scheduler_of(id) == scheduler_);
        const Timer* timer = wheel_.find(handle_of(id));
        return timer != nullptr && timer->owner == owner ? timer : nullptr;
    }

    std::size_t scheduler_;
    bool may_have_any_ = false;
    SpinLock lock_;
    TimingWheel wheel_;
};

}  // namespace joist
