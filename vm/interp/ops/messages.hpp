// What a process can do about itself and its mailbox without leaving the handler.
#pragma once

#include "vm/interp/ops/operands.hpp"

namespace joist::ops {

template <class D>
struct Self {
    D d;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        d.set(r, r.machine->process().pid.term());
        return Flow::next;
    }
};

template <class D>
struct Peek {
    static constexpr SlowPath slow = general::peek;
    SiteRef site;
    D d;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Signal* message = r.machine->process().mailbox.peek();
        if (message == nullptr) return Flow::slow;
        d.set(r, message->term);
        return Flow::next;
    }
};

}  // namespace joist::ops
