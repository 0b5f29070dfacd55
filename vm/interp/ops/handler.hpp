// How an operation becomes a handler. For the thread that runs the process.
//
// An operation is a struct that holds its operands, with a `run(HandlerState&)` for the usual case.
// Its handler is `execute<Op>`, which ends by jumping to the next handler. `execute<A, B, C>` is a
// superinstruction: it runs three operations that lie one after another without dispatching in
// between. The code of B and C stays as it is, so a jump may still lead to either.
#pragma once

#include "vm/interp/general/forms.hpp"
#include "vm/interp/ops/operation_counts.hpp"

// A handler must jump to its successor, not call it. Clang guarantees that. GCC does it when it
// optimises, since no handler takes the address of a local, and a test reads the machine code to
// make sure. Otherwise each handler returns to a loop in run_slice.
#if defined(__clang__)
#define JOIST_JUMP [[clang::musttail]] return
#else
#define JOIST_JUMP return
#endif
#define JOIST_STATE \
    const Word *ip, std::uint64_t x0, Term *fp, Term *htop, std::int64_t fcalls, Machine *machine
#define JOIST_PASS(r) (r).ip, (r).x0.bits(), (r).fp, (r).htop, (r).fcalls, (r).machine
#if defined(__clang__) || defined(JOIST_SIBLING_CALLS)
#define JOIST_DISPATCH(r) JOIST_JUMP(r).ip->handler(JOIST_PASS(r))
#else
#define JOIST_DISPATCH(r) return (r).return_to_loop()
#endif

namespace joist {

enum class Flow : std::uint8_t {
    next,     // on to the operation that follows
    jumped,   // the instruction pointer has been set
    slow,     // not the usual case: run the operation's `slow`
    entered,  // at a function's entry, with FCALLS used up or the stack full
};

struct Label {
    std::int32_t offset;  // in bytes from the operation
};

// What handlers pass to each other in the CPU's registers. The rest is in the machine's Registers.
struct HandlerState {
    const Word* ip;
    Term x0;
    Term* fp;
    Term* htop;
    std::int64_t fcalls;
    Machine* machine;

    [[gnu::always_inline]] Flow jump(Label label) {
        ip = at_offset<Word>(ip, label.offset);
        return Flow::jumped;
    }
    [[gnu::always_inline]] Flow jump_if(bool taken, Label label) {
        return taken ? jump(label) : Flow::next;
    }

    [[gnu::always_inline]] bool has_room(std::size_t words) const {
        return std::bit_cast<std::uintptr_t>(htop) + words * sizeof(Term) <=
               std::bit_cast<std::uintptr_t>(machine->registers().heap_limit);
    }
    [[gnu::always_inline]] Term* allocate(std::size_t words) {
        Term* start = htop;
        htop += words;
        return start;
    }

    // In place of a jump to the next handler, where the compiler cannot be relied on for one.
    [[gnu::always_inline]] void return_to_loop() const {
        Registers& registers = machine->registers();
        registers.x[0] = x0;
        registers.fp = fp;
        registers.heap_top = htop;
        registers.fcalls = fcalls;
        machine->slice().next_operation = ip;
    }
};

template <class Op>
constexpr std::size_t op_words = 1 + (std::is_empty_v<Op> ? 0 : (sizeof(Op) + 7) / 8);

// An operation with `tail_bytes()` is followed by that many bytes of further operands.
template <class Op>
concept HasTail = requires(const Op& op) { op.tail_bytes(); };

template <class Op>
concept EndsFunction = Op::ends_function;

template <class Op>
[[gnu::always_inline]] inline const Word* after(const Word* ip, const Op& op) {
    if constexpr (HasTail<Op>) {
        return ip + op_words<Op> + (op.tail_bytes() + 7) / 8;
    } else {
        return ip + op_words<Op>;
    }
}

template <class T, class Op>
[[gnu::always_inline]] inline const T* tail_of(const Op& op) {
    return at_offset<T>(&op, (op_words<Op> - 1) * sizeof(Word));
}

template <SlowPath Slow>
[[gnu::noinline]] void slow_path(JOIST_STATE) {
    Registers& registers = machine->registers();
    ActiveHeap& heap = machine->active_heap();
    JOIST_ASSERT(registers.heap_limit == heap.limit() && htop <= heap.limit());
    registers.x[0] = Term::from_bits(x0);
    registers.fp = fp;
    registers.fcalls = fcalls;
    heap.set_top(htop);
    const Word* next = Slow(*machine, ip);
    if (next == nullptr) return;
    JOIST_ASSERT(!effort::is_restartable() && !effort::is_committed());
    registers.heap_limit = heap.limit();
    const HandlerState r{next, registers.x[0], registers.fp, heap.top(), registers.fcalls, machine};
    JOIST_DISPATCH(r);
}

// An operation without a `run` has only a slow path.
template <class Op>
concept HasFastPath = requires { &Op::run; };

// NOLINTBEGIN(readability-non-const-parameter): every handler has the same type
template <class Op>
    requires(!HasFastPath<Op>)
[[gnu::always_inline]] inline void run_sequence(JOIST_STATE) {
    JOIST_JUMP slow_path<Op::slow>(ip, x0, fp, htop, fcalls, machine);
}

template <HasFastPath Op, class... Rest>
[[gnu::always_inline]] inline void run_sequence(JOIST_STATE) {
    operation_counts::note_run(ip);
    HandlerState r{ip, Term::from_bits(x0), fp, htop, fcalls, machine};
    const Op& op = *at_offset<Op>(ip + 1, 0);
    const Flow flow = op.run(r);
    if constexpr (requires { Op::slow; }) {
        if (flow == Flow::slow) [[unlikely]] {
            JOIST_JUMP slow_path<Op::slow>(JOIST_PASS(r));
        }
    }
    if (flow == Flow::entered) [[unlikely]] {
        JOIST_JUMP slow_path<general::enter>(JOIST_PASS(r));
    }
    if (flow == Flow::jumped) {
        if constexpr (sizeof...(Rest) != 0 && (EndsFunction<Rest> || ...) &&
                      !(HasTail<Op> || ... || HasTail<Rest>)) {
            // A test usually jumps just past the end of its clause. Guessing so lets the processor
            // go on without waiting for the label to be loaded.
            constexpr std::size_t length = (op_words<Op> + ... + op_words<Rest>);
            auto distance = std::bit_cast<std::uintptr_t>(r.ip) - std::bit_cast<std::uintptr_t>(ip);
            asm("" : "+r"(distance));  // or the compiler would see that both ways are the same
            if (distance == length * sizeof(Word)) {
                r.ip = ip + length;
                JOIST_DISPATCH(r);
            }
        }
        JOIST_DISPATCH(r);
    }
    operation_counts::note_fall(ip);
    r.ip = after(ip, op);
    if constexpr (sizeof...(Rest) != 0) {
        JOIST_JUMP run_sequence<Rest...>(JOIST_PASS(r));
    } else {
        JOIST_DISPATCH(r);
    }
}
// NOLINTEND(readability-non-const-parameter)

template <class... Ops>
void execute(JOIST_STATE) {
    JOIST_JUMP run_sequence<Ops...>(ip, x0, fp, htop, fcalls, machine);
}

template <class Op>
consteval Handler handler_of() {
    if constexpr (HasFastPath<Op>) {
        return execute<Op>;
    } else {
        return slow_path<Op::slow>;
    }
}

}  // namespace joist
