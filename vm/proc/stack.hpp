// A process's stack. Only the scheduler that is running the process may touch it.
//
// It grows upwards, and holds no pointer into itself, so it can move at any call. The frame pointer
// of a function is the address of its Y0. A call puts the return address above the live Y slots,
// and the callee's frame starts after that: no instruction has to make or drop a frame.
//
// A running stack always has a red zone beyond its limit, large enough for an ordinary frame, so
// that only calls check for room. A parked one that is shallow is cut down to what it holds.
#pragma once

#include <array>

#include "vm/assert.hpp"
#include "vm/code/code.hpp"
#include "vm/heap/block_pool.hpp"
#include "vm/term/copy_words.hpp"

namespace joist {

class Stack {
public:
    // A function with more Y slots than this makes room for itself on entry.
    static constexpr std::size_t ordinary_frame_slots = 31;
    static constexpr std::size_t red_zone_words = ordinary_frame_slots + 1;
    // Up to this depth, it costs little to move a stack or trace it each time the process waits.
    static constexpr std::size_t shallow_words = 32;
    // A gibibyte: some forty million calls deep.
    static constexpr std::size_t max_words = std::size_t{1} << 27;

    Stack() { base_ = inline_.data(); }
    Stack(const Stack&) = delete;
    Stack& operator=(const Stack&) = delete;

    Term* base() const { return base_; }
    Term* limit() const { return base_ + capacity_ - red_zone_words; }
    // How many words are in use. It is kept only while the process is parked.
    std::size_t depth() const { return depth_; }
    std::size_t allocated_bytes() const { return is_inline() ? 0 : capacity_ * sizeof(Term); }

    // For a new process: parked, with `depth` words for the caller to fill.
    Term* start(BlockCache& blocks, std::size_t depth) {
        JOIST_ASSERT(is_inline() && depth_ == 0);
        if (depth > inline_.size()) move_to(blocks, 0, depth);
        depth_ = static_cast<std::uint32_t>(depth);
        return base_;
    }

    // Moves the limit to at least `wanted` words from the base, keeping the first `used`.
    void reserve(BlockCache& blocks, std::size_t used, std::size_t wanted) {
        if (wanted + red_zone_words <= capacity_) return;
        resize(blocks, used, std::max(std::bit_ceil(wanted + red_zone_words), running_words));
    }

    void unpark(BlockCache& blocks) { reserve(blocks, depth_, depth_); }

    // Shrinks the stack of a process that stops running. One that `stays_ready` keeps the smallest
    // block that it can run in, so that its next slice need not allocate.
    void park(BlockCache& blocks, std::size_t depth, bool stays_ready) {
        depth_ = static_cast<std::uint32_t>(depth);
        if (stays_ready && capacity_ == running_words) return;
        if (depth <= shallow_words) {
            move_to(blocks, depth, depth);
        } else if (capacity_ > 8 * depth) {
            resize(blocks, depth, std::bit_ceil(2 * depth));
        }
    }

    // As park(), but keeps the top frame, which lies beyond `depth`.
    void freeze(std::size_t depth) { depth_ = static_cast<std::uint32_t>(depth); }

    void release(BlockCache& blocks) { move_to(blocks, 0, 0); }

private:
    static constexpr std::size_t running_words = 256;
    // From here on, BlockCache::resize() may move its pages rather than copy them.
    static constexpr std::size_t large_words = std::size_t{1} << 19;

    bool is_inline() const { return base_ == inline_.data(); }

    void resize(BlockCache& blocks, std::size_t used, std::size_t capacity) {
        if (std::min<std::size_t>(capacity_, capacity) < large_words) [[likely]]
            return move_to(blocks, used, capacity);
        base_ = static_cast<Term*>(
            blocks.resize(base_, used * sizeof(Term), allocated_bytes(), capacity * sizeof(Term)));
        capacity_ = static_cast<std::uint32_t>(capacity);
    }

    void move_to(BlockCache& blocks, std::size_t used, std::size_t capacity) {
        JOIST_ASSERT(used <= capacity);
        Term* to = capacity <= inline_.size()
                       ? inline_.data()
                       : static_cast<Term*>(blocks.allocate(capacity * sizeof(Term)));
        if (to == base_) return;
        copy_words(base_, used, to);
        if (!is_inline()) blocks.free(base_, capacity_ * sizeof(Term));
        base_ = to;
        capacity_ = static_cast<std::uint32_t>(capacity);
    }

    Term* base_;
    std::uint32_t capacity_ = 0;
    std::uint32_t depth_ = 0;
    std::array<Term, 8> inline_;
};

// Walks the frames of a stack from the top, starting at a frame pointer.
class FrameWalk {
public:
    explicit FrameWalk(Term* fp) : fp_(fp) {}

    // The word on the stack has the size of the caller's frame too, so that a return need not wait
    // for one load to begin the next.
    [[gnu::always_inline]] static Term return_address(const Word* address) {
        return Term::from_bits((std::bit_cast<std::uint64_t>(address) << size_bits) +
                               address[-1].frame.bytes);
    }
    [[gnu::always_inline]] static const Word* address_in(Term word) {
        return std::bit_cast<const Word*>(word.bits() >> size_bits);
    }
    [[gnu::always_inline]] static Term* frame_below(Term* fp) {
        return reinterpret_cast<Term*>(reinterpret_cast<std::byte*>(fp) -
                                       static_cast<std::uint16_t>(fp[-1].bits()));
    }

    // Steps down to the caller. False at the bottom of the stack.
    bool pop() {
        address_ = address_in(fp_[-1]);
        if (frame().site == 0) return false;
        fp_ = frame_below(fp_);
        return true;
    }

    Term* fp() const { return fp_; }
    const Frame& frame() const { return address_[-1].frame; }
    const CodeSite& site() const { return *at_offset<CodeSite>(address_, frame().site); }

private:
    static constexpr int size_bits = 16;

    Term* fp_;
    const Word* address_ = nullptr;
};

}  // namespace joist
