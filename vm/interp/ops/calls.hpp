// Calls and returns. An operation that can be returned to ends with its Frame.
#pragma once

#include "vm/interp/native_calls.hpp"
#include "vm/interp/ops/structures.hpp"

namespace joist::ops {

[[gnu::always_inline]] inline Flow tail_call(HandlerState& r, const Word* entry) {
    r.ip = entry;
    return --r.fcalls > 0 ? Flow::jumped : Flow::entered;
}

[[gnu::always_inline]] inline Flow call(HandlerState& r, const Frame& frame, const Word* entry) {
    const Term way_back = FrameWalk::return_address(at_offset<Word>(&frame, sizeof(Frame)));
    r.fp = &slot_at(r.fp, frame.bytes);
    r.fp[-1] = way_back;
    const Flow flow = tail_call(r, entry);
    return r.fp > r.machine->registers().stack_limit ? Flow::entered : flow;
}

[[gnu::always_inline]] inline Flow pop_frame(HandlerState& r) {
    r.ip = FrameWalk::address_in(r.fp[-1]);
    r.fp = FrameWalk::frame_below(r.fp);
    return Flow::jumped;
}

// The target of a local call is changed once, when a function that was deferred has been linked.
[[gnu::always_inline]] inline const Word* target_in(const Word* const& operand) {
    return __atomic_load_n(&operand, __ATOMIC_ACQUIRE);
}

struct Call {
    const Word* entry;
    Frame frame;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        return call(r, frame, target_in(entry));
    }
};

struct Tail {
    static constexpr bool ends_function = true;
    const Word* entry;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        return tail_call(r, target_in(entry));
    }
};

struct CallExport {
    const Export* target;
    Frame frame;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        return call(r, frame, target->entry.load(std::memory_order_acquire));
    }
};

struct TailExport {
    static constexpr bool ends_function = true;
    const Export* target;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        return tail_call(r, target->entry.load(std::memory_order_acquire));
    }
};

// Puts the captured values after the arguments. Null unless it is a closure of that arity, whose
// code is loaded.
[[gnu::always_inline]] inline const Word* open_closure(HandlerState& r, Term fun,
                                                       std::size_t arity) {
    if (!fun.is(Box::closure)) return nullptr;
    const Lambda& lambda = lambda_of(fun);
    const Word* entry = lambda.entry.load(std::memory_order_acquire);
    const std::size_t captured = fun.arity() - 1;
    if (lambda.arity != arity + captured || entry == nullptr) return nullptr;
    Term* to = r.machine->x() + arity;
    for (std::size_t i = 0; i < captured; ++i) to[i] = fun[i + 1];
    if (arity == 0) r.x0 = *to;
    return entry;
}

// The frame of a tail call is not used.
template <bool IsTail, class A>
struct CallFun {
    static constexpr SlowPath slow = general::call_fun;
    SiteRef site;
    std::uint32_t arity;
    A a;
    alignas(Word) Frame frame;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Word* entry = open_closure(r, a.get(r), arity);
        if (entry == nullptr) return Flow::slow;
        return IsTail ? tail_call(r, entry) : call(r, frame, entry);
    }
};

// As a tail call, it is followed by a Return.
struct CallNative {
    SiteRef site;
    const Native* native;
    Frame frame;

    static const Word* slow(Machine& machine, const Word* ip) {
        const auto& op = *at_offset<CallNative>(ip + 1, 0);
        machine.take_reduction();
        return run_native(machine, at_offset<CodeSite>(ip, op.site.offset), *op.native,
                          op.native->body, machine.x());
    }
};

// A call of setelement/3, which is how compilers before OTP 26 change a record.
struct SetElement : CallNative {
    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term tuple = r.machine->x()[1];
        if (!r.x0.is_small() || !tuple.is_tuple() || r.x0.size_value() - 1 >= tuple.arity() ||
            !copy_to_top(r, tuple))
            return Flow::slow;
        Term* box = r.allocate(tuple.arity() + 1);
        box[r.x0.size_value()] = r.machine->x()[2];
        r.x0 = Term::box_at(box);
        --r.fcalls;
        return Flow::next;
    }
};

// It costs no reduction, but is a safe point: a recursion may allocate all the way back up.
template <class A>
struct Return {
    static constexpr bool ends_function = true;
    static constexpr SlowPath slow = general::before_return;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        r.x0 = a.get(r);
        return r.fcalls > 0 ? pop_frame(r) : Flow::slow;
    }
};

struct Resume {
    [[gnu::always_inline]] static Flow run(HandlerState& r) { return pop_frame(r); }
};

// An instruction that has only its general form.
template <SlowPath Slow>
struct General {
    static constexpr SlowPath slow = Slow;
    SiteRef site;
};

// As General, for an instruction that a call may return to, which therefore needs a Frame.
template <SlowPath Slow>
struct GeneralWithFrame {
    static constexpr SlowPath slow = Slow;
    SiteRef site;
    alignas(Word) Frame frame;
};

// As General, for an instruction that has no operands and cannot fail, and so needs no site.
template <SlowPath Slow>
struct Bare {
    static constexpr SlowPath slow = Slow;
};

}  // namespace joist::ops
