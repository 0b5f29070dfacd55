// A merge sort of map entries that asks for each comparison instead of making it. Ordering two
// large maps means sorting their keys, which may be large maps in turn; turned inside out like
// this, the sort needs no recursion. A sort is local to one call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "vm/term/map.hpp"

namespace joist {

class KeySort {
public:
    // There must be at least two entries.
    explicit KeySort(std::vector<map::Entry> entries) : from_(std::move(entries)) {
        to_.reserve(from_.size());
        start_merge();
    }

    bool done() const { return width_ >= from_.size(); }

    // The keys to compare next, until done.
    Term left() const { return from_[left_].key; }
    Term right() const { return from_[right_].key; }

    void answer(bool left_first) {
        to_.push_back(from_[left_first ? left_++ : right_++]);
        if (left_ < left_end_ && right_ < right_end_) return;
        take(left_, left_end_);
        take(right_, right_end_);
        if (from_.size() - to_.size() <= width_) {
            take(to_.size(), from_.size());
            from_.swap(to_);
            to_.clear();
            width_ *= 2;
        }
        start_merge();
    }

    // In key order, once done.
    const std::vector<map::Entry>& entries() const { return from_; }

private:
    void take(std::size_t first, std::size_t end) {
        to_.insert(to_.end(), from_.data() + first, from_.data() + end);
    }

    void start_merge() {
        left_ = to_.size();
        left_end_ = right_ = left_ + width_;
        right_end_ = std::min(right_ + width_, from_.size());
    }

    std::vector<map::Entry> from_;  // in sorted runs of width_
    std::vector<map::Entry> to_;
    std::size_t width_ = 1;
    std::size_t left_ = 0;
    std::size_t left_end_ = 0;
    std::size_t right_ = 0;
    std::size_t right_end_ = 0;
};

}  // namespace joist
