// The queue of signals to a task, and whether the task is waiting. Any thread may push; the rest is
// for the thread that runs the task.
//
// One word holds both: it is the newest signal, with the older ones chained behind it, or one of
// `empty`, `waiting` and `closed`. A task begins to wait by changing `empty` to `waiting`, and a
// sender learns what it replaced. There is thus no gap in which a wake-up can be lost, and exactly
// one sender is told to schedule the task.
//
// Every change is sequentially consistent. It publishes the signal to the task and, on waking, the
// task's own state to its next scheduler.
#pragma once

#include <atomic>

#include "vm/assert.hpp"
#include "vm/proc/signal.hpp"

namespace joist {

class Inbox {
public:
    enum class Pushed : std::uint8_t {
        queued,
        woke,     // the caller must now schedule the task
        refused,  // the task has ended, and the signal is still the caller's
    };

    // Signals, oldest first.
    struct Batch {
        Signal* first = nullptr;
        Signal* last = nullptr;
        std::size_t count = 0;
        bool only_messages = true;
    };

    Pushed push(Signal* signal) {
        JOIST_ASSERT(signal != nullptr);
        std::uintptr_t seen = state_.load();
        do {
            if (seen == closed) return Pushed::refused;
            signal->next = signals_in(seen);
        } while (!state_.compare_exchange_weak(seen, std::bit_cast<std::uintptr_t>(signal)));
        return seen == waiting ? Pushed::woke : Pushed::queued;
    }

    bool has_signals(std::memory_order order = std::memory_order_relaxed) const {
        return state_.load(order) > closed;
    }
    bool is_closed() const { return state_.load() == closed; }

    bool is_waiting() const { return state_.load() == waiting; }

    // These two may be called only while the task cannot run.
    void each_from_newest(auto visit) const {
        for (const Signal* signal = signals_in(state_.load()); signal != nullptr;
             signal = signal->following()) {
            visit(*signal);
        }
    }
    std::size_t count_messages() const {
        std::size_t count = 0;
        each_from_newest([&count](const Signal& signal) {
            count += signal.kind == SignalKind::message ? 1 : 0;
        });
        return count;
    }

    Batch take_all() {
        const std::uintptr_t taken = state_.exchange(empty);
        // A task that is waiting belongs to whoever wakes it, and one that has ended stays closed.
        JOIST_ASSERT(taken != waiting && taken != closed);
        return in_order(taken);
    }
    Batch close() { return in_order(state_.exchange(closed)); }

    // Fails if a signal has come. On success the task is no longer the caller's to touch.
    bool begin_waiting() {
        JOIST_ASSERT(!is_waiting() && !is_closed());
        std::uintptr_t expected = empty;
        return state_.compare_exchange_strong(expected, waiting);
    }

private:
    static constexpr std::uintptr_t empty = 0;
    static constexpr std::uintptr_t waiting = 1;
    static constexpr std::uintptr_t closed = 2;

    static Signal* signals_in(std::uintptr_t state) {
        return state > closed ? std::bit_cast<Signal*>(state) : nullptr;
    }

    static Batch in_order(std::uintptr_t state) {
        Batch batch;
        batch.last = signals_in(state);
        for (Signal* signal = batch.last; signal != nullptr;) {
            Signal* older = signal->following();
            signal->next = batch.first;
            batch.first = signal;
            ++batch.count;
            batch.only_messages &= signal->kind == SignalKind::message;
            signal = older;
        }
        return batch;
    }

    std::atomic<std::uintptr_t> state_ = empty;
};

}  // namespace joist
