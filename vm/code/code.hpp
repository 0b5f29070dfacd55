// Threaded code, as the linker makes it. Any thread may read it. Nothing in it changes afterwards
// but the target of a call of a function that was not linked yet: see deferred_code.hpp.
//
// An operation is a word holding its handler, followed by its operands. The word before a
// function's entry points to its FunctionName, and the word before a return address is a Frame.
#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <span>

#include "vm/assert.hpp"
#include "vm/isa/instructions.hpp"
#include "vm/isa/operand.hpp"
#include "vm/term/identity.hpp"

namespace joist {

class Machine;
struct Module;
struct CodeSite;
union Word;

// The arguments are the interpreter's state, which thereby stays in machine registers: instruction
// pointer, X0, frame pointer, heap top and FCALLS. X0 is a bare word, since g++ gives every
// argument of a class type a place on the stack, and writes it there.
using Handler = void (*)(const Word* ip, std::uint64_t x0, Term* fp, Term* htop,
                         std::int64_t fcalls, Machine* machine);

// Describes the caller's frame at a return address: its Y slots, then the address itself.
struct Frame {
    static constexpr std::size_t mask_slots = 16;

    std::uint16_t bytes;
    std::uint16_t
        live;  // a bit for each slot, if there are at most mask_slots; else see the CodeSite
    std::int32_t site;  // in bytes from the return address; 0 at the bottom of a stack

    std::size_t slots() const { return bytes / sizeof(Term) - 1; }
};

union Word {
    Handler handler;
    Frame frame;
    const FunctionName* function;
    Term term;
};

// A stub is a scrap of threaded code that belongs to no module. The word before it is this frame.
constexpr Frame stub_frame{sizeof(Term), 0, 0};

// Whether a process that is parked at `place` is in a stub, and not at the entry of a function. No
// FunctionName lies at so low an address that a pointer to it could be taken for the stub's frame.
inline bool is_stub(const Word* place) {
    return std::bit_cast<std::uint64_t>(place[-1]) == std::bit_cast<std::uint64_t>(stub_frame);
}

// The stubs that code below the interpreter has to point to.
struct InterpreterStubs {
    Handler undefined_export;    // see Export::stub
    const Word* end_of_process;  // the return address at the bottom of every stack
    Handler unlinked_function;   // see deferred_code.hpp
};

struct Function : FunctionName {
    const Module* owner = nullptr;
    // It leads to a stub until the function is linked. Only the CodeTable changes it.
    mutable std::atomic<const Word*> entry = nullptr;
    // A copy of the name that outlasts the module. It is the one that the word before the entry
    // points to.
    const FunctionName* lasting_name = nullptr;
    const Lambda* lambda = nullptr;  // null if no closure can be made of it
    // Where its first instruction is in the source, once it is linked. The line is zero if unknown.
    std::uint32_t file = 0;
    std::uint32_t line = 0;
};

// One instruction of the public set, kept beside the operations made from it for all that they do
// not do themselves: unusual operand types, exceptions, stack traces and the collector's maps.
struct CodeSite {
    const Function* function;
    const Word* next;         // the operation that follows
    const CodeSite* handler;  // the `caught` that an exception here goes to, if any
    // As in the image, but a label, function or import holds an address: see address_in().
    // The function of a `closure` holds that of its Lambda.
    const isa::Operand* operand_data;
    // At a safe point, the bit sets of live X registers (x_words long) and Y slots. A `bits`
    // instruction has them too, with the length of the second in the word before.
    const std::uint64_t* live;
    std::uint32_t operand_count;
    std::uint32_t file;
    std::uint32_t line;
    std::uint16_t x_words;
    isa::Opcode opcode;
    bool in_receive;

    std::span<const isa::Operand> operands() const { return {operand_data, operand_count}; }
    std::span<const std::uint64_t> live_x() const { return {live, x_words}; }
    const std::uint64_t* live_y() const { return live + x_words; }
};

template <class T>
const T* address_in(const isa::Operand& operand) {
    return std::bit_cast<const T*>(operand.value);
}

template <class T>
[[gnu::always_inline]] inline const T* at_offset(const void* base, std::ptrdiff_t bytes) {
    return reinterpret_cast<const T*>(static_cast<const std::byte*>(base) + bytes);
}

inline Term make_closure(Arena& arena, const Function& function, std::span<const Term> captured) {
    JOIST_ASSERT(function.lambda != nullptr);
    return make_closure(arena, *function.lambda, captured);
}

// Null if the code that made it is not loaded.
inline const Word* entry_of_closure(Term closure) {
    JOIST_ASSERT(closure.is(Box::closure));
    return lambda_of(closure).entry.load(std::memory_order_acquire);
}

}  // namespace joist
