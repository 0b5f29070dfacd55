#include "sched/timers/timing_wheel.hpp"

#include <algorithm>
#include "vm/assert.hpp"

namespace joist {
namespace {

std::uint64_t nanoseconds(Instant instant) {
    return static_cast<std::uint64_t>(std::max<Duration>(instant.time_since_epoch(), {}).count());
}

}  // namespace

TimingWheel::TimingWheel(Instant start) : position_(nanoseconds(start) >> tick_shift) {}

WheelView TimingWheel::view() const {
    WheelView all{};
    for (std::size_t level = 0; level < levels; ++level) {
        all[level] = {slot_width(level), (position_ >> (level * digit_bits)) % slots_per_level,
                      occupied_[level], size_of_level(level)};
    }
    return all;
}

TimingWheel::Handle TimingWheel::handle_of(std::uint32_t index) const {
    return Handle{nodes_[index].generation} << index_bits | index;
}

void TimingWheel::reserve(std::size_t capacity) {
    static_assert(std::is_trivially_copyable_v<Node>);
    constexpr std::size_t least_capacity = 16;
    capacity_ = std::max(capacity, least_capacity);
    void* moved = std::realloc(storage_.release(), capacity_ * sizeof(Node));
    if (moved == nullptr) throw std::bad_alloc();
    storage_.reset(static_cast<Node*>(moved));
    nodes_ = {storage_.get(), nodes_.size()};
}

void TimingWheel::shrink() {
    // So few are not worth the search.
    constexpr std::size_t few_nodes = 4096;
    if (nodes_.size() < std::max(few_nodes, 2 * size_)) return;
    for (; !nodes_.empty() && nodes_.back().slot == nowhere;
         nodes_ = nodes_.first(nodes_.size() - 1))
        first_generation_ = std::max(first_generation_, nodes_.back().generation);
    reserve(nodes_.size());
    turn_ = 0;
    first_free_ = nowhere;
    for (auto index = static_cast<std::uint32_t>(nodes_.size()); index-- > 0;) {
        if (nodes_[index].slot == nowhere) nodes_[index].next = std::exchange(first_free_, index);
    }
}

TimingWheel::Handle TimingWheel::start(const Timer& timer) {
    if (first_free_ == nowhere) {
        if (nodes_.size() >> index_bits != 0) throw std::bad_alloc();
        first_free_ = static_cast<std::uint32_t>(nodes_.size());
        if (nodes_.size() == capacity_) reserve(2 * capacity_);
        nodes_ = {storage_.get(), nodes_.size() + 1};
        nodes_.back() = {timer, nowhere, nowhere, nowhere, first_generation_};
    }
    const std::uint32_t index = std::exchange(first_free_, nodes_[first_free_].next);
    JOIST_ASSERT(nodes_[index].slot == nowhere);
    nodes_[index].timer = timer;
    insert(index);
    ++size_;
    return handle_of(index);
}

const Timer* TimingWheel::find(Handle handle) const {
    const auto index = static_cast<std::uint32_t>(handle % (1U << index_bits));
    const bool runs =
        index < nodes_.size() && nodes_[index].slot != nowhere && handle_of(index) == handle;
    return runs ? &nodes_[index].timer : nullptr;
}

Timer TimingWheel::remove(Handle handle) {
    JOIST_ASSERT(size_ != 0 && find(handle) != nullptr);
    constexpr std::uint32_t last_generation = (1U << (handle_bits - index_bits)) - 1;
    const auto index = static_cast<std::uint32_t>(handle % (1U << index_bits));
    unlink(index);
    Node& node = nodes_[index];
    node.slot = nowhere;
    node.generation = node.generation % last_generation + 1;
    node.next = std::exchange(first_free_, index);
    --size_;
    return node.timer;
}

void TimingWheel::insert(std::uint32_t index) {
    Node& node = nodes_[index];
    const Tick rounded_up =
        (nanoseconds(node.timer.deadline) + (1U << tick_shift) - 1) >> tick_shift;
    const Tick tick = std::max(rounded_up, position_);
    const std::size_t level = (std::bit_width((tick ^ position_) | 1) - 1) / digit_bits;
    const std::size_t digit = (tick >> (level * digit_bits)) % slots_per_level;

    JOIST_ASSERT(level < levels);
    node.slot = static_cast<std::uint32_t>(level * slots_per_level + digit);
    Slot& slot = slots_[node.slot];
    node.previous = slot.last;
    node.next = nowhere;
    slot.earliest = slot.first == nowhere ? tick : std::min(slot.earliest, tick);
    (slot.first == nowhere ? slot.first : nodes_[slot.last].next) = index;
    slot.last = index;
    occupied_[level] |= std::uint64_t{1} << digit;
    level_sizes_[level].add();
}

void TimingWheel::unlink(std::uint32_t index) {
    const Node& node = nodes_[index];
    Slot& slot = slots_[node.slot];
    (node.previous == nowhere ? slot.first : nodes_[node.previous].next) = node.next;
    (node.next == nowhere ? slot.last : nodes_[node.next].previous) = node.previous;
    level_sizes_[node.slot / slots_per_level].subtract();
    if (slot.first == nowhere) {
        occupied_[node.slot / slots_per_level] &=
            ~(std::uint64_t{1} << node.slot % slots_per_level);
    }
}

// Every timer of a level is due before any of the level above.
std::optional<std::size_t> TimingWheel::first_slot() const {
    for (std::size_t level = 0; level < levels; ++level) {
        if (occupied_[level] != 0)
            return level * slots_per_level + std::countr_zero(occupied_[level]);
    }
    return std::nullopt;
}

TimingWheel::Tick TimingWheel::start_of(std::size_t slot) const {
    const std::size_t shift = slot / slots_per_level * digit_bits;
    return ((position_ >> shift & ~Tick{slots_per_level - 1}) | slot % slots_per_level) << shift;
}

std::optional<Instant> TimingWheel::next_deadline() const {
    const std::optional<std::size_t> slot = first_slot();
    if (!slot) return std::nullopt;
    return Instant(Duration(slots_[*slot].earliest << tick_shift));
}

std::optional<TimingWheel::Handle> TimingWheel::next_due(Instant now) {
    const Tick present = nanoseconds(now) >> tick_shift;
    for (auto slot = first_slot(); slot && start_of(*slot) <= present; slot = first_slot()) {
        position_ = start_of(*slot);
        if (*slot < slots_per_level) return handle_of(slots_[*slot].first);
        while (slots_[*slot].first != nowhere) {
            const std::uint32_t index = slots_[*slot].first;
            unlink(index);
            insert(index);
        }
    }
    position_ = std::max(position_, present);
    return std::nullopt;
}

std::optional<TimingWheel::Handle> TimingWheel::next_in_turn() {
    if (nodes_.empty()) return std::nullopt;
    // Backwards, since the places are added at the end as fast as this is called.
    turn_ = (turn_ == 0 ? static_cast<std::uint32_t>(nodes_.size()) : turn_) - 1;
    return nodes_[turn_].slot != nowhere ? std::optional(handle_of(turn_)) : std::nullopt;
}

std::optional<TimingWheel::Handle> TimingWheel::any() const {
    const std::optional<std::size_t> slot = first_slot();
    return slot ? std::optional(handle_of(slots_[*slot].first)) : std::nullopt;
}

}  // namespace joist
