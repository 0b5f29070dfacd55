// Walks nested lists, such as iodata, from left to right at any depth. For the thread that owns
// the terms.
#pragma once

#include <array>
#include <cstddef>
#include <utility>
#include <vector>

#include "vm/term/limits.hpp"
#include "vm/term/term.hpp"

namespace joist::natives {

// The tails of the lists that a walk is inside. Only unusual depth allocates.
class TailStack {
public:
    bool empty() const { return size_ == 0; }

    void push(Term tail) {
        if (size_ < near_.size()) {
            near_[size_] = tail;
        } else {
            far_.push_back(tail);
        }
        ++size_;
    }

    Term pop() {
        if (--size_ < near_.size()) return near_[size_];
        const Term tail = far_.back();
        far_.pop_back();
        return tail;
    }

private:
    std::array<Term, 32> near_;
    std::vector<Term> far_;
    std::size_t size_ = 0;
};

// Yields the leaves: the elements that are not lists, and the tails that are not.
class DeepList {
public:
    explicit DeepList(Term root) : rest_(root) {}

    // Gives [] at the end, and too_large() past max_visited_parts.
    Term next() {
        for (;;) {
            if (++steps_ > max_visited_parts) [[unlikely]] {
                return Term::too_large();
            }
            if (rest_.is_cons()) {
                const Term head = rest_.head();
                rest_ = rest_.tail();
                in_tail_ = false;
                if (!head.is_list()) return head;
                if (!rest_.is_nil()) outer_.push(rest_);
                rest_ = head;
            } else if (!rest_.is_nil()) {
                in_tail_ = true;
                return std::exchange(rest_, Term::nil());
            } else if (outer_.empty()) {
                return Term::nil();
            } else {
                rest_ = outer_.pop();
            }
        }
    }

    // Whether the latest leaf was a tail or the root, where an integer may not stand.
    bool in_tail() const { return in_tail_; }
    std::size_t steps() const { return steps_; }

    // What follows the latest leaf in its own list, and in the lists around that.
    Term rest() const { return rest_; }
    TailStack& outer() { return outer_; }

private:
    Term rest_;
    TailStack outer_;
    std::size_t steps_ = 0;
    bool in_tail_ = false;
};

}  // namespace joist::natives
