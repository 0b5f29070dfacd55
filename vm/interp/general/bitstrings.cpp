// Building bitstrings, and reading them through a cursor.
#include "vm/interp/general/forms.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/map.hpp"

namespace joist {
namespace {

// The verifier has checked it.
Segment segment_in(const Execution& e, std::size_t index) {
    return Segment::from_valid(e.number(index));
}

Term size_in(const Execution& e, std::size_t index) {
    return e.operand(index).is_register() ? bits::computed_size(e.get(index)) : e.get(index);
}

const Word* build_text(const Execution& e) {
    const Term text = bits::format(e.heap(), e.values_from(1));
    if (text.is_value()) e.charge(bits::view(text).size / 8);
    return e.give_checked(text);
}

}  // namespace

[[gnu::noinline]] const Word* general::build_bits(const Execution& e) {
    constexpr std::size_t first_piece = 2;
    constexpr std::size_t usual_pieces = 16;
    const std::size_t count = (e.count() - first_piece) / 3;
    std::array<bits::Piece, usual_pieces> few;
    std::vector<bits::Piece> many(count > usual_pieces ? count : 0);
    const std::span pieces = count > usual_pieces ? std::span(many) : std::span(few).first(count);
    std::size_t at = first_piece;
    for (bits::Piece& piece : pieces) {
        piece = {e.get(at), size_in(e, at + 1), segment_in(e, at + 2)};
        at += 3;
    }
    const Term built = bits::build(e.heap(), pieces);
    if (built.is_value()) [[likely]] {
        charge_for_building(e, built, pieces.empty() ? Term::nil() : pieces[0].value);
        return e.give(built);
    }
    if (const Word* otherwise = e.else_label()) return otherwise;
    Exception exception{"error"_atom,
                        built == Term::too_large() ? "system_limit"_atom : "badarg"_atom};
    if (const Term cause = bits::blame(e.heap(), pieces);
        cause.is_value() && e.site().function->owner->erlang) {
        const std::array<map::Entry, 3> info{{{"cause"_atom, cause},
                                              {"function"_atom, "format_bs_fail"_atom},
                                              {"module"_atom, "erl_erts_errors"_atom}}};
        exception.detail = map::from_entries(e.heap(), info);
    }
    return e.raise(exception);
}

void general::charge_for_building(const Execution& e, Term built, Term first_piece) {
    constexpr std::size_t bits_per_step = 256;
    if (built.kind() != Box::slice) return;
    const bool is_in_place = first_piece.is(Box::slice) && first_piece[0] == built[0];
    e.charge((bits::view(built).size - (is_in_place ? bits::view(first_piece).size : 0)) /
             bits_per_step);
}

const Word* general::bits(Machine& machine, const Word* ip) {
    return run_restartable<build_bits>(machine, ip);
}

const Word* general::format(Machine& machine, const Word* ip) {
    return run_restartable<build_text>(machine, ip);
}

const Word* general::bits_open(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term source = e.get(1);
    return source.is_bitstring() ? e.give(bits::open(e.heap(), source)) : e.label(2);
}

[[gnu::flatten]] const Word* general::bits_read(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term cursor = e.get(1);
    if (!cursor.is(Box::cursor)) return e.label(4);
    const Term value = bits::read(e.heap(), cursor, size_in(e, 2), segment_in(e, 3));
    return value.is_value() ? e.give(value) : e.label(4);
}

const Word* general::bits_skip(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term cursor = e.get(0);
    return e.branch(!cursor.is(Box::cursor) || !bits::skip(cursor, size_in(e, 1), segment_in(e, 2)),
                    3);
}

const Word* general::bits_match(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term cursor = e.get(0);
    const Term expected = e.get(1);
    return e.branch(
        !cursor.is(Box::cursor) || !expected.is_bitstring() || !bits::match(cursor, expected), 2);
}

const Word* general::bits_test(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term cursor = e.get(0);
    if (!cursor.is(Box::cursor) || !cursor.is_on_heap()) return e.label(3);
    const std::size_t left = bits::view(cursor).size;
    const std::size_t least = e.number(1);
    const std::size_t step = e.number(2);
    if (left < least) return e.label(3);
    return e.branch(step == 0 ? left != least : (left - least) % step != 0, 3);
}

const Word* general::bits_rest(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term cursor = e.get(1);
    if (!cursor.is(Box::cursor)) return e.fail("badarg"_atom);
    return e.give(bits::part(e.heap(), cursor, 0, bits::view(cursor).size));
}

const Word* general::bits_tell(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term cursor = e.get(1);
    return cursor.is(Box::cursor) ? e.give(cursor[1]) : e.fail("badarg"_atom);
}

const Word* general::bits_seek(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term cursor = e.get(0);
    const Term position = e.get(1);
    if (!cursor.is(Box::cursor) || !cursor.is_on_heap() || !position.is_size() ||
        position.size_value() > cursor[2].size_value()) {
        return e.fail("badarg"_atom);
    }
    cursor.fields()[1] = position;
    return e.next();
}

}  // namespace joist
