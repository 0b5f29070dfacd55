#include "loader/beam/code.hpp"

#include "loader/beam/compact.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/number.hpp"

namespace joist::beam {
namespace {

using Kind = Arg::Kind;

Term integer_of(const Chunk& in, const Compact& compact, LiteralPool& pool) {
    if (compact.value != UINT64_MAX) return Term::from_size(compact.value);
    const bool is_negative = compact.is_negative();
    std::vector<std::uint8_t> magnitude(compact.bytes.rbegin(), compact.bytes.rend());
    if (is_negative) {
        for (std::uint8_t& byte : magnitude) byte = static_cast<std::uint8_t>(~byte);
    }
    Term value = integer::from_magnitude(pool.arena(), magnitude, false);
    if (is_negative && value.is_value()) value = number::bit_not(pool.arena(), value);
    in.require(value.is_value(), "an integer is too large");
    return pool.seal(value);
}

Arg entry_of(const Chunk& in, const std::vector<Term>& table, std::uint64_t index) {
    in.require(index < table.size(), "an atom or a literal does not exist");
    return {Kind::constant, table[index].bits()};
}

}  // namespace

Code::Code(Chunk in, const FileTables& tables, LiteralPool& pool) : tables_(tables), pool_(pool) {
    // Pages that are reserved and never touched cost nothing.
    std::vector<std::pair<Op, std::size_t>> ends;
    ends.reserve(in.rest().size() / 2);
    args_.reserve(in.rest().size());
    while (!in.rest().empty()) {
        const Op op{in.byte()};
        for (std::size_t left = info(op).operands; left > 0; --left) {
            const Arg arg = args_.emplace_back(read_arg(in));
            if (arg.kind != Kind::list) continue;
            in.require(left == 1, "a list is out of place");
            for (std::size_t count = in.room_for(arg.value, 1); count > 0; --count) {
                in.require(args_.emplace_back(read_arg(in)).kind != Kind::list,
                           "a list is out of place");
            }
        }
        ends.emplace_back(op, args_.size());
    }
    instructions_.reserve(ends.size());
    std::size_t first = 0;
    for (const auto& [op, end] : ends) {
        instructions_.push_back({op, std::span(args_).subspan(first, end - first)});
        first = end;
    }
}

Arg Code::read_arg(Chunk& in) {
    const Compact compact = read_compact(in);
    switch (compact.tag) {
    case Tag::number: return {Kind::number, compact.value};
    case Tag::integer:
    case Tag::character: return {Kind::constant, integer_of(in, compact, pool_).bits()};
    case Tag::atom: return entry_of(in, tables_.atoms, compact.value);
    case Tag::x: return {Kind::x, compact.value};
    case Tag::y: return {Kind::y, compact.value};
    case Tag::label: return {Kind::label, compact.value};
    case Tag::extended: break;
    }
    return read_extended(in, compact.value);
}

Arg Code::read_extended(Chunk& in, std::uint64_t kind) {
    switch (static_cast<Extended>(kind)) {
    case Extended::list: return {Kind::list, read_compact_number(in)};
    case Extended::float_register: return {Kind::float_register, read_compact_number(in)};
    case Extended::literal: return entry_of(in, tables_.literals, read_compact_number(in));
    case Extended::heap_need:
        for (std::size_t left = 2 * in.room_for(read_compact_number(in), 2); left > 0; --left) {
            read_compact_number(in);
        }
        return {Kind::heap_need, 0};
    case Extended::typed: {
        // The compiler's word for the type is not proof, so it is dropped.
        const Compact place = read_compact(in);
        read_compact_number(in);
        in.require(place.tag == Tag::x || place.tag == Tag::y, "a typed operand is no register");
        return {place.tag == Tag::x ? Kind::x : Kind::y, place.value};
    }
    }
    in.fail("an operand is of an unknown kind");
}

}  // namespace joist::beam
