// Building bitstrings from segments, and taking them apart through a cursor.
//
// The size of a segment is any term: a valid one is an integer from 0, or `all` for the type
// `bits`. The utf types ignore it.
//
// A cursor is a bitstring whose start moves as it is read. Bytecode may keep one anywhere, so
// nothing may rely for memory safety on a bitstring keeping its size from one instruction to the
// next.
#pragma once

#include <span>

#include "vm/term/atom.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/segment.hpp"

namespace joist::bits {

// For a size that a program has computed. That is never `all`, so the atom becomes none(), which is
// no valid size either.
constexpr Term computed_size(Term size) { return size == "all"_atom ? Term::none() : size; }

struct Piece {
    Term value;
    Term size;
    Segment segment;
};

// Gives none() where Erlang raises `badarg`, or too_large(). When the first piece is `all` of a
// bitstring, repeated appending takes amortised linear time.
Term build(Arena& arena, std::span<const Piece> pieces);

// For pieces that build() refuses: {Number, Type, Fault, Culprit}, as OTP's erl_erts_errors puts
// into words. Gives none() if it is only their sum that is too large.
Term blame(Arena& arena, std::span<const Piece> pieces);

// The text of an f"..." literal: a binary is inserted as it is, any other term as print() has it.
// May give too_large().
Term format(Arena& arena, std::span<const Term> parts);

// A cursor at the start of a bitstring; a cursor is returned as it is, unless it is a literal.
Term open(Arena& arena, Term bitstring);

// Reads one segment and moves past it, or gives none() and stays. An integer segment wider than
// max_integer_bits does not match, and nothing does at a literal cursor, which may not move.
Term read(Arena& arena, Term cursor, Term size, Segment segment);

// As read(), without making the value.
bool skip(Term cursor, Term size, Segment segment);

// Moves past the bits of `expected`, a bitstring, if they come next.
bool match(Term cursor, Term expected);

}  // namespace joist::bits
