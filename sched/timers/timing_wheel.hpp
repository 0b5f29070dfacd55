// A hierarchical timing wheel: starting and cancelling take constant time, for any duration. One
// thread at a time may use it.
//
// Time is counted in ticks of about 16 microseconds. A deadline is rounded up to a tick and the
// present is rounded down, so a timer never fires early. A tick is read as digits of base 64, and a
// timer lies at the level of the highest digit in which it differs from the wheel's position. When
// the position reaches its slot, it moves down a level, or fires.
#pragma once

#include <array>
#include <cstdlib>
#include <memory>
#include <optional>
#include <span>

#include "vm/counter.hpp"
#include "vm/host/scheduler_views.hpp"
#include "vm/host/timer_service.hpp"

namespace joist {

class TimingWheel {
public:
    // Names a timer until it fires or is cancelled. Never zero.
    using Handle = std::uint64_t;
    static constexpr int handle_bits = 50;

    explicit TimingWheel(Instant start);

    std::size_t size() const { return size_; }
    // Any thread may call this at any time, and the answer is then only a hint.
    std::size_t size_of_level(std::size_t level) const { return level_sizes_[level].get(); }
    static constexpr Duration slot_width(std::size_t level) {
        return Duration(Duration::rep{1} << (tick_shift + level * digit_bits));
    }
    WheelView view() const;

    Handle start(const Timer& timer);
    // Null if it is no longer running. Valid until the wheel changes.
    const Timer* find(Handle handle) const;
    // Takes out a timer, which must still be running.
    Timer remove(Handle handle);

    // No timer is due before this. Empty if there are none.
    std::optional<Instant> next_deadline() const;
    // A timer that is due at `now`, those of earlier ticks first. The caller is to remove it.
    std::optional<Handle> next_due(Instant now);
    // Each call looks at one more node, going round them all, and gives its timer if it has one.
    std::optional<Handle> next_in_turn();
    // Gives any one of the running timers, or nothing if there are none.
    std::optional<Handle> any() const;

    // `visit` gets a handle and its timer, and may remove that timer.
    void each(auto visit) const {
        for (std::uint32_t index = 0; index < nodes_.size(); ++index) {
            if (nodes_[index].slot != nowhere) visit(handle_of(index), nodes_[index].timer);
        }
    }

    // Gives back the memory of the places past the last running timer, and has later timers take
    // the first places that are free.
    void shrink();
    // What a timer takes, its signal aside.
    static constexpr std::size_t timer_bytes() { return sizeof(Node); }

private:
    using Tick = std::uint64_t;

    static constexpr int tick_shift = 14;
    static constexpr int digit_bits = 6;
    static constexpr std::size_t slots_per_level = 1 << digit_bits;
    static constexpr std::size_t levels = wheel_levels;  // covers every Instant
    static constexpr int index_bits = 28;
    static constexpr std::uint32_t nowhere = ~std::uint32_t{0};

    struct Node {
        Timer timer;
        std::uint32_t previous;
        std::uint32_t next;
        std::uint32_t slot;  // `nowhere` while it is free
        std::uint32_t generation;
    };

    struct Slot {
        std::uint32_t first = nowhere;
        std::uint32_t last = nowhere;
        Tick earliest = 0;  // not raised when a timer is cancelled
    };

    struct Free {
        void operator()(Node* nodes) const { std::free(nodes); }
    };

    void reserve(std::size_t capacity);
    Handle handle_of(std::uint32_t index) const;
    void insert(std::uint32_t index);
    void unlink(std::uint32_t index);
    std::optional<std::size_t> first_slot() const;
    Tick start_of(std::size_t slot) const;

    Tick position_;
    std::size_t size_ = 0;
    std::uint32_t turn_ = 0;
    // Not a vector, which would hold millions of timers twice as it grows. realloc() moves pages.
    std::unique_ptr<Node, Free> storage_;
    std::size_t capacity_ = 0;
    std::span<Node> nodes_;
    // Above that of every node that shrink() has dropped, so that their handles stay dead.
    std::uint32_t first_generation_ = 1;
    std::uint32_t first_free_ = nowhere;
    std::array<std::uint64_t, levels> occupied_{};
    std::array<Counter, levels> level_sizes_;
    std::array<Slot, levels * slots_per_level> slots_;
};

}  // namespace joist
