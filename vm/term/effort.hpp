// Abandoning work, so that it can begin again elsewhere or later. Code deep in the operations on
// terms cannot yield, but it knows best when it is about to take long or to need much memory. It
// says so here, and the exception `Abandoned` may then unwind it. Each thread has its own state,
// which is empty between slices.
//
// What may happen to running code depends on the innermost of these scopes:
//
//   scope         long work                a large allocation that there is no room for
//   Restartable   restarts on a dirty      restarts once room is made, or else the process is
//                 thread                   killed
//   Killable      goes on                  the process is killed
//   none          goes on                  likewise, but only allocations on its heap are checked
//   Commit        goes on                  is met all the same
//
// 1. Code in a Restartable has no effect that would be wrong to have twice. Natives are therefore
//    given a RestartableContext there, and instructions an Execution, which offer no such effect.
// 2. A Commit ends the Restartable around it for good. A function that restartable code can reach,
//    and that changes shared state, either takes a Commit or makes one before its first change.
// 3. Nothing is abandoned while a Commit lasts, so a change of several steps is made whole.
// 4. attempt() is the only function that catches Abandoned.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "vm/assert.hpp"
#include "vm/term/term.hpp"

namespace joist {

// Work of this many steps, such as list cells or words, takes about half a millisecond.
constexpr std::size_t long_work = std::size_t{1} << 17;

// An allocation of this size is checked against the limit on memory before it is made.
constexpr std::size_t large_request_bytes = std::size_t{1} << 20;

namespace effort {

struct Abandoned {
    enum class Reason : std::uint8_t {
        too_long,       // it would keep other processes waiting
        no_memory_yet,  // there may be room after a collection or a wait
        out_of_memory,  // the process must be killed
    };

    bool is_fatal() const { return reason == Reason::out_of_memory; }

    Reason reason;
    // If it is fatal: how much the process holds and has asked for.
    std::size_t bytes = 0;
    // If this is a value, the work needs a scheduler, as a send does. A dirty thread then makes
    // only a copy of this term, and the work restarts on a scheduler with that copy at hand.
    Term to_copy = Term::none();
};

// Decides whether the work in a scope is abandoned.
class AbandonPolicy {
public:
    // Whether long work should leave this thread, since it would keep others waiting.
    virtual bool should_offload() = 0;
    // Throws Abandoned if that much memory cannot be had.
    virtual void request_memory(std::size_t /*bytes*/) {}
    // For --abandon-always: whether to abandon work that is not long. See EveryChance.
    virtual bool abandons_for_test() { return false; }

protected:
    ~AbandonPolicy() = default;
};

// Only the scopes and functions of this file change it.
struct ThreadState {
    AbandonPolicy* restartable = nullptr;
    AbandonPolicy* killable = nullptr;
    std::size_t commits = 0;  // how many Commit objects there are
    // Work of fewer steps is not reported to the policy.
    std::size_t least_reported_steps = long_work;
};
// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): too deep to be passed down
inline constinit thread_local ThreadState thread_state;

inline bool is_restartable() { return thread_state.restartable != nullptr; }
inline bool is_committed() { return thread_state.commits != 0; }

// From here on the running code is not restarted, though its process may still be killed.
inline void end_restartable() { thread_state.restartable = nullptr; }

[[gnu::noinline, gnu::cold]] inline void report(std::size_t steps) {
    AbandonPolicy* const policy = thread_state.restartable;
    if (policy == nullptr) return;
    JOIST_ASSERT(!is_committed());
    if (steps >= long_work ? policy->should_offload() : policy->abandons_for_test())
        throw Abandoned{Abandoned::Reason::too_long};
}

// Says that the work ahead is long.
inline void announce() { report(long_work); }

// Says that the work ahead takes about that many steps.
inline void expect(std::size_t steps) {
    if (steps >= thread_state.least_reported_steps) [[unlikely]]
        report(steps);
}

// Marks the last moment at which restartable code could be abandoned. With assertions on,
// --abandon-always does abandon it there, which shows up any effect that it has had.
inline void last_chance() {
    if constexpr (has_assertions) expect(0);
}

// Comes before an allocation that is not on a process's heap. `operator new` calls it too.
inline void request_memory(std::size_t bytes) {
    if (bytes < large_request_bytes) [[likely]]
        return;
    AbandonPolicy* const policy =
        is_restartable() ? thread_state.restartable : thread_state.killable;
    if (policy != nullptr && !is_committed()) policy->request_memory(bytes);
}

class Restartable {
public:
    // With a null policy, the scope does nothing.
    explicit Restartable(AbandonPolicy* policy) {
        JOIST_ASSERT(!is_committed());
        thread_state.restartable = policy;
    }
    Restartable(const Restartable&) = delete;
    Restartable& operator=(const Restartable&) = delete;
    ~Restartable() { end_restartable(); }
};

// For code that cannot begin again, but leaves nothing shared half changed if an allocation throws.
// It ends the Restartable around it.
class Killable {
public:
    explicit Killable(AbandonPolicy& policy)
        : outer_(std::exchange(thread_state.killable, &policy)) {
        end_restartable();
    }
    Killable(const Killable&) = delete;
    Killable& operator=(const Killable&) = delete;
    ~Killable() { thread_state.killable = outer_; }

private:
    AbandonPolicy* outer_;
};

// The proof that running code can no longer be abandoned: see rules 2 and 3. No limit on memory
// holds while one lasts, so what is large should be allocated before it.
class Commit {
public:
    Commit() {
        last_chance();
        end_restartable();
        ++thread_state.commits;
    }
    Commit(const Commit& /*other*/) noexcept { ++thread_state.commits; }
    Commit& operator=(const Commit&) = delete;
    ~Commit() { --thread_state.commits; }
};

// For a change that does no harm if it is made again, such as adding an atom, but that must be made
// whole. Unlike a Commit, it leaves the code after it restartable.
class Uninterrupted {
public:
    Uninterrupted() = default;
    Uninterrupted(const Uninterrupted&) = delete;
    Uninterrupted& operator=(const Uninterrupted&) = delete;
    ~Uninterrupted() {
        thread_state.restartable = restartable_;
        thread_state.killable = killable_;
    }

private:
    AbandonPolicy* restartable_ = std::exchange(thread_state.restartable, nullptr);
    AbandonPolicy* killable_ = std::exchange(thread_state.killable, nullptr);
};

// While one lasts, work of any length is reported, so that the policy may abandon it as a test.
class EveryChance {
public:
    EveryChance() { thread_state.least_reported_steps = 0; }
    EveryChance(const EveryChance&) = delete;
    EveryChance& operator=(const EveryChance&) = delete;
    ~EveryChance() { thread_state.least_reported_steps = long_work; }
};

// Gives what `work` gives or, if that is abandoned, what `recover` makes of the reason.
template <class Work, class Recover>
[[gnu::always_inline]] inline auto attempt(Work work, Recover recover) -> decltype(work()) {
    try {
        return work();
    } catch (const Abandoned& why) {
        return recover(why);
    }
}

// Runs `work` in a Restartable of its own. Gives nothing if it was abandoned and may begin again.
template <class Work>
auto try_restartable(AbandonPolicy& policy, Work work) {
    using Outcome = std::optional<decltype(work())>;
    return attempt(
        [&] {
            const Restartable scope(&policy);
            return Outcome(work());
        },
        [](const Abandoned& why) {
            if (why.is_fatal()) throw why;
            return Outcome();
        });
}

// Runs `copy`, which copies a term for code that needs a scheduler and has had no effect yet. If
// the copy is abandoned then so is that code, and `term()` becomes Abandoned::to_copy.
template <class Copy>
auto copy_or_abandon(AbandonPolicy& policy, Copy copy, auto term) {
    return attempt(
        [&] {
            const Restartable scope(&policy);
            expect(0);
            return copy();
        },
        [&](Abandoned why) -> decltype(copy()) {
            if (!why.is_fatal()) why.to_copy = term();
            throw why;
        });
}

// For memory that is taken in many small pieces. At each doubling it asks for as much again.
class AllocationTally {
public:
    void add(std::size_t bytes) {
        if ((bytes_ += bytes) < 2 * asked_) [[likely]]
            return;
        request_memory(asked_ = bytes_);
    }

private:
    std::size_t bytes_ = 0;
    std::size_t asked_ = large_request_bytes / 2;
};

// For work whose length shows only as it goes.
class Meter {
public:
    void add(std::size_t steps = 1) {
        if ((steps_ += steps) < thread_state.least_reported_steps) [[likely]]
            return;
        report(steps_);
        if (steps_ >= long_work) steps_ = 0;
    }

private:
    std::size_t steps_ = 0;
};

}  // namespace effort
}  // namespace joist
