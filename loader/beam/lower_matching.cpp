// Matching bitstrings. BEAM's match context is Joist's cursor.
#include "loader/beam/lowering.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/number.hpp"

namespace joist::beam {
namespace {

SegmentType type_read_by(Op op) {
    switch (op) {
    case Op::bs_get_integer2: return SegmentType::integer;
    case Op::bs_get_float2: return SegmentType::flonum;
    case Op::bs_get_utf8:
    case Op::bs_skip_utf8: return SegmentType::utf8;
    case Op::bs_get_utf16:
    case Op::bs_skip_utf16: return SegmentType::utf16;
    case Op::bs_get_utf32:
    case Op::bs_skip_utf32: return SegmentType::utf32;
    default: return SegmentType::bits;
    }
}

// The operands of a command of `bs_match`, its name included.
std::size_t command_length(const Arg& name) {
    if (name.is("ensure_exactly"_atom) || name.is("skip"_atom)) return 2;
    if (name.is("ensure_at_least"_atom)) return 3;
    if (name.is("get_tail"_atom) || name.is("=:="_atom)) return 4;
    if (name.is("integer"_atom) || name.is("binary"_atom)) return 6;
    throw LoweringError("a command is unknown");
}

Operand size_constant(std::uint64_t size) {
    return constant(Term::from_size(std::min<std::uint64_t>(size, Term::small_max)));
}

}  // namespace

bool Lowering::lower_matching(In in) {
    const SegmentType type = type_read_by(in.op);
    switch (in.op) {
    case Op::bs_start_match3:
        emit(Opcode::bits_open, {value(in[3]), value(in[1]), required_label(in[0])});
        break;
    case Op::bs_start_match4:
        emit(Opcode::bits_open, {value(in[3]), value(in[2]), required_label(in[0])});
        break;
    case Op::bs_get_integer2:
    case Op::bs_get_float2:
    case Op::bs_get_binary2:
        emit(Opcode::bits_read, {value(in[6]), value(in[1]), value(in[3]),
                                 layout(type, in[5], number(in[4])), required_label(in[0])});
        break;
    case Op::bs_skip_bits2:
        emit(Opcode::bits_skip, {value(in[1]), value(in[2]), layout(type, in[4], number(in[3])),
                                 required_label(in[0])});
        break;
    case Op::bs_get_utf8:
    case Op::bs_get_utf16:
    case Op::bs_get_utf32:
        emit(Opcode::bits_read,
             {value(in[4]), value(in[1]), no_size, layout(type, in[3], 1), required_label(in[0])});
        break;
    case Op::bs_skip_utf8:
    case Op::bs_skip_utf16:
    case Op::bs_skip_utf32:
        emit(Opcode::bits_skip,
             {value(in[1]), no_size, layout(type, in[3], 1), required_label(in[0])});
        break;
    case Op::bs_test_tail2: test_size(value(in[1]), number(in[2]), 0, required_label(in[0])); break;
    case Op::bs_test_unit: test_size(value(in[1]), 0, number(in[2]), required_label(in[0])); break;
    case Op::bs_match_string:
        emit(Opcode::bits_match,
             {value(in[1]), string(in[3], number(in[2])), required_label(in[0])});
        break;
    case Op::bs_get_tail: emit(Opcode::bits_rest, {value(in[1]), value(in[0])}); break;
    case Op::bs_get_position: emit(Opcode::bits_tell, {value(in[1]), value(in[0])}); break;
    case Op::bs_set_position: emit(Opcode::bits_seek, {value(in[0]), value(in[1])}); break;
    case Op::bs_match: lower_commands(in); break;
    default: return false;
    }
    return true;
}

// A size that is too large for `bits_test` is skipped, and the cursor then put back.
void Lowering::test_size(Operand cursor, std::uint64_t least, std::uint64_t unit,
                         Operand otherwise) {
    if (least <= max_tuple_arity) {
        return emit(Opcode::bits_test,
                    {cursor, Operand::number(least), Operand::number(unit), otherwise});
    }
    const Operand failed = new_label();
    emit(Opcode::bits_tell, {scratch(1), cursor});
    emit(Opcode::bits_skip,
         {cursor, size_constant(least), layout(SegmentType::bits, no_flags, 1), otherwise});
    emit(Opcode::bits_test, {cursor, Operand::number(0), Operand::number(unit), failed});
    emit(Opcode::bits_seek, {cursor, scratch(1)});
    out_.out_of_line([&] {
        out_.add_label(failed);
        emit(Opcode::bits_seek, {cursor, scratch(1)});
        emit(Opcode::jump, {otherwise});
    });
}

// A command that reads has been assured of its bits by an earlier one, so it cannot fail.
void Lowering::lower_commands(In in) {
    const Operand cursor = value(in[1]);
    const Operand assured = label_of_badarg();
    const Operand otherwise = label(in[0]).value != 0 ? label(in[0]) : assured;
    for (auto rest = groups(in, 1); !rest.empty();) {
        const std::size_t length = command_length(rest[0]);
        if (length > rest.size()) throw LoweringError("a command is cut short");
        const std::span<const Arg> args = rest.first(length);
        rest = rest.subspan(length);
        const Term name = args[0].term();
        if (name == "ensure_at_least"_atom) {
            test_size(cursor, number(args[1]), number(args[2]), otherwise);
        } else if (name == "ensure_exactly"_atom) {
            test_size(cursor, number(args[1]), 0, otherwise);
        } else if (name == "skip"_atom) {
            emit(Opcode::bits_skip, {cursor, size_constant(number(args[1])),
                                     layout(SegmentType::bits, no_flags, 1), assured});
        } else if (name == "get_tail"_atom) {
            emit(Opcode::bits_rest, {value(args[3]), cursor});
        } else if (name == "=:="_atom) {
            constexpr std::uint64_t most_bits = 56;
            if (number(args[2]) > most_bits) throw LoweringError("a constant is too wide");
            const bits::Piece piece{
                Term::from_size(number(args[3])), Term::from_size(args[2].value), {}};
            const Term expected = bits::build(module_.image.literals->arena(), {&piece, 1});
            emit(Opcode::bits_match, {cursor, literal(expected), otherwise});
        } else {
            const auto type = name == "integer"_atom ? SegmentType::integer : SegmentType::bits;
            emit(Opcode::bits_read, {value(args[5]), cursor, size_constant(number(args[3])),
                                     layout(type, args[2], number(args[4])), assured});
        }
    }
}

}  // namespace joist::beam
