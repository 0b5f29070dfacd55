// Walks nested lists, such as iodata, from left to right at any depth. For the thread that owns
// the terms.
#pragma once

#include <cstddef>
#include <utility>

#include "vm/term/arena.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/work_stack.hpp"

namespace joist::natives {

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
                outer_.push(rest_);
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

    // What is left of the whole, nested as it was, with `leaf` in place of the latest leaf. The
    // walk is over after this.
    Term take_rest(Arena& arena, Term leaf) {
        Term rest = in_tail_ ? leaf : arena.cons(leaf, std::exchange(rest_, Term::nil()));
        while (!outer_.empty()) rest = arena.cons(rest, outer_.pop());
        return rest;
    }

private:
    Term rest_;
    WorkStack<Term> outer_;  // the tails of the lists that the walk is inside
    std::size_t steps_ = 0;
    bool in_tail_ = false;
};

}  // namespace joist::natives
