// The general form of every instruction: it reads its operands from its CodeSite, takes any terms,
// and may allocate and raise. The operations in ops/ are fast paths that fall back on these. For
// the thread that runs the process.
#pragma once

#include "vm/interp/general/execution.hpp"

namespace joist {

// How the operands of an operation on floats begin.
struct FloatSite {
    SiteRef site;
    std::uint8_t unboxed;  // a bit for each operand that is a bare double
};

// A `wait_for` is followed by a jump of this many words, which a timeout skips.
constexpr std::size_t jump_words = 2;

namespace general {

using Form = const Word*(Machine& machine, const Word* ip);

// operators.cpp
Form arithmetic, float_arithmetic, comparison, test_fun, switch_value;
// structures.cpp
Form cons, uncons, tuple, field, with_fields, closure, map_get, map_put, map_update;
// bitstrings.cpp
Form bits, format, bits_open, bits_read, bits_skip, bits_match, bits_test, bits_rest, bits_tell,
    bits_seek;
// control.cpp
Form enter, before_return, loop, reserve_frame, guard, raise, no_clause, end_of_process;
// calls.cpp
Form call_fun, call_named, call_loaded, resume_native, await_reply, enter_stub, enter_unlinked;
// messages.cpp
Form switch_point, send, start, peek, take, pass, pass_older, wait, wait_for;

// ops/whole_bytes.cpp, since it reads the operands of an operation
Form whole_bytes;

// The body of `bits`, for ops/whole_bytes.cpp.
const Word* build_bits(const Execution& e);
// Charges for the bytes of a new bitstring, less those of a first piece that was extended in place.
void charge_for_building(const Execution& e, Term built, Term first_piece);

}  // namespace general
}  // namespace joist
