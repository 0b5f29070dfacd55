// The terms that name something in the VM: pids, references and funs. For the pids, ports and
// references of other VMs, see node.hpp.
#pragma once

#include <cstdint>

#include "vm/assert.hpp"
#include "vm/term/arena.hpp"
#include "vm/term/lambda.hpp"

namespace joist {

// A slot of the process table, and how many processes had that slot before. Prints as
// <0.index.generation>. At the other end of a link or a signal, it may hold a port instead.
class Pid {
public:
    static constexpr int index_bits = 27;
    static constexpr int generation_bits = 56 - index_bits;

    Pid() = default;
    constexpr explicit Pid(Term term) : term_(term) {}
    constexpr Pid(std::uint32_t index, std::uint32_t generation)
        : term_(Term::pid(std::uint64_t{generation} << index_bits | index)) {}

    static constexpr Pid nobody() { return Pid(Term::nil()); }

    constexpr Term term() const { return term_; }
    constexpr std::uint32_t index() const { return term_.payload() & ((1U << index_bits) - 1); }
    constexpr std::uint32_t generation() const {
        return static_cast<std::uint32_t>(term_.payload() >> index_bits);
    }
    constexpr bool operator==(const Pid&) const = default;
    constexpr bool operator<(const Pid& other) const { return term_.bits() < other.term_.bits(); }

private:
    Term term_;
};

// These two make a term from numbers that a program supplied. They give none() if a number is out
// of range.
constexpr Term pid_numbered(std::uint64_t index, std::uint64_t generation) {
    if (index >> Pid::index_bits != 0 || generation >> Pid::generation_bits != 0)
        return Term::none();
    return Pid(static_cast<std::uint32_t>(index), static_cast<std::uint32_t>(generation)).term();
}
constexpr Term port_numbered(std::uint64_t number) {
    return Term::port(number).payload() == number ? Term::port(number) : Term::none();
}

// What makes a reference unique in its VM, and orders it: 62 bits.
enum class ReferenceId : std::uint64_t { none };
constexpr std::uint64_t max_reference_id = UINT64_MAX >> Term::small_shift;

// `note` lets the maker find its object again: the slot of a timer, the pid behind an alias, or the
// shared_handle of a Resource. It takes no part in comparison, but it is printed and
// encoded, so every copy of a reference that a program can see must have the same note.
inline Term make_reference(Arena& arena, ReferenceId id, Term note = Term::small(0)) {
    const Term result = arena.box(Box::reference, 2);
    result.fields()[0] = Term::from_size(static_cast<std::uint64_t>(id));
    result.fields()[1] = note;
    return result;
}
inline ReferenceId reference_id(Term reference) {
    JOIST_ASSERT(reference.is_reference());
    return ReferenceId{reference[0].size_value()};
}
inline Term reference_note(Term reference) { return reference[1]; }

// Only the maker of the reference may call this, and only before anyone else has a copy.
inline void set_reference_note(Term reference, Term note) { reference.fields()[1] = note; }

// A reference prints as #Ref<0.note.high.low>, so that list_to_ref/1 can bring back an alias or a
// timer. The note is shown as 0, or else as a number too large for a word of a BEAM's reference.
constexpr std::uint64_t least_printed_note = std::uint64_t{1} << 32;
inline std::uint64_t printed_note(Term note) {
    if (note.is_pid()) return least_printed_note + 2 * note.payload() + 1;
    return note.is_small() && note != Term::small(0) ? least_printed_note + 2 * note.size_value()
                                                     : 0;
}
// Gives none() if no note is printed as that number.
inline Term note_printed_as(std::uint64_t number) {
    const std::uint64_t value = (number - least_printed_note) / 2;
    const Term note = number == 0       ? Term::small(0)
                      : number % 2 == 1 ? Term::pid(value)
                                        : Term::from_size(value);
    return printed_note(note) == number ? note : Term::none();
}

// As much of a function as reports need.
struct FunctionName {
    Term module;
    Term name;
    std::uint32_t arity;  // captured values included
    std::uint32_t index;  // its place in its module
};

inline Term make_closure(Arena& arena, const Lambda& lambda, std::span<const Term> captured) {
    const Term result = arena.box(Box::closure, captured.size() + 1);
    Term* field = result.words() + 1;
    *field++ = Term::from_bits(std::bit_cast<std::uint64_t>(&lambda));
    for (const Term value : captured) *field++ = value;
    return result;
}
inline const Lambda& lambda_of(Term closure) {
    return *std::bit_cast<const Lambda*>(closure[0].bits());
}
inline std::span<const Term> closure_captured(Term closure) { return closure.fields().subspan(1); }

// `fun module:name/arity`; the arity is at most max_function_arity.
inline Term make_external_fun(Arena& arena, Term module, Term name, std::size_t arity) {
    const Term result = arena.box(Box::external_fun, 3);
    result.fields()[0] = module;
    result.fields()[1] = name;
    result.fields()[2] = Term::from_size(arity);
    return result;
}

// How many arguments a caller passes.
inline std::size_t fun_arity(Term fun) {
    if (fun.kind() == Box::external_fun) return fun[2].size_value();
    return lambda_of(fun).arity - closure_captured(fun).size();
}

}  // namespace joist
