// Building bitstrings: by one instruction, or as compilers before OTP 25 do it, by one that
// allocates and a run of others that fill.
#include "loader/beam/lowering.hpp"
#include "vm/term/bits.hpp"

namespace joist::beam {
namespace {

constexpr std::uint64_t most_numbered = 16;
constexpr Operand all = constant("all"_atom);

SegmentType type_named(const Arg& name) {
    if (name.is("integer"_atom)) return SegmentType::integer;
    if (name.is("float"_atom)) return SegmentType::flonum;
    if (name.is("utf8"_atom)) return SegmentType::utf8;
    if (name.is("utf16"_atom)) return SegmentType::utf16;
    if (name.is("utf32"_atom)) return SegmentType::utf32;
    if (name.is("binary"_atom) || name.is("string"_atom) || name.is("append"_atom) ||
        name.is("private_append"_atom)) {
        return SegmentType::bits;
    }
    throw LoweringError("a segment is of an unknown type");
}

std::optional<SegmentType> type_put_by(Op op) {
    switch (op) {
    case Op::bs_put_integer: return SegmentType::integer;
    case Op::bs_put_float: return SegmentType::flonum;
    case Op::bs_put_binary:
    case Op::bs_put_string: return SegmentType::bits;
    case Op::bs_put_utf8: return SegmentType::utf8;
    case Op::bs_put_utf16: return SegmentType::utf16;
    case Op::bs_put_utf32: return SegmentType::utf32;
    default: return std::nullopt;
    }
}

}  // namespace

bool Lowering::lower_building(In in) {
    const auto append = [&](const Arg& to, const Arg& start, const Arg& unit) {
        gather_puts({value(to), else_label(in[0]), value(start), all,
                     layout(SegmentType::bits, no_flags, number(unit))});
    };
    switch (in.op) {
    case Op::bs_create_bin: lower_segments(in); break;
    case Op::bs_init_writable:
        emit(Opcode::move,
             {Operand::x(0), literal(bits::from_bytes(module_.image.literals->arena(), ""))});
        break;
    case Op::bs_init2:
    case Op::bs_init_bits: gather_puts({value(in[5]), else_label(in[0])}); break;
    case Op::bs_append: append(in[7], in[5], in[4]); break;
    case Op::bs_private_append: append(in[5], in[3], in[2]); break;
    // These only work out the size to allocate, and fail where the building will.
    case Op::bs_add:
    case Op::bs_utf8_size:
    case Op::bs_utf16_size: emit(Opcode::move, {value(in.args.back()), no_size}); break;
    default: return false;
    }
    return true;
}

// Each segment is: type, number, unit, flags, value, size.
void Lowering::lower_segments(In in) {
    std::vector<Operand> operands{value(in[4]), else_label(in[0])};
    for (auto rest = groups(in, 6); !rest.empty(); rest = rest.subspan(6)) {
        const SegmentType type = type_named(rest[0]);
        const Operand size = value(rest[5]);
        // The compiler joins constant segments. Empty segments are added so that each later one
        // keeps the number by which an error names it.
        while (rest[1].kind == Arg::Kind::number &&
               operands.size() / 3 + 1 < std::min(rest[1].value, most_numbered))
            operands.insert(operands.end(),
                            {no_size, no_size, layout(SegmentType::integer, no_flags, 1)});
        if (rest[0].is("string"_atom)) {
            const bool is_size = size.kind == Operand::Kind::constant && size.term().is_size();
            if (!is_size) throw LoweringError("a string has no size");
            operands.insert(operands.end(), {string(rest[4], 8 * size.term().size_value()), all});
        } else {
            operands.insert(operands.end(),
                            {value(rest[4]), type >= SegmentType::utf8 ? no_size : size});
        }
        operands.push_back(layout(type, rest[3], number(rest[2])));
    }
    emit(Opcode::bits, std::move(operands));
}

void Lowering::gather_puts(std::vector<Operand> operands) {
    for (; at_ + 1 < body_.size(); ++at_) {
        In put = body_[at_ + 1];
        if (put.op == Op::line) continue;
        const std::optional<SegmentType> type = type_put_by(put.op);
        if (!type) break;
        if (put.op == Op::bs_put_string) {
            operands.insert(operands.end(),
                            {string(put[1], 8 * number(put[0])), all, layout(*type, no_flags, 8)});
        } else if (*type >= SegmentType::utf8) {
            operands.insert(operands.end(), {value(put[2]), no_size, layout(*type, put[1], 1)});
        } else {
            operands.insert(operands.end(),
                            {value(put[4]), value(put[1]), layout(*type, put[3], number(put[2]))});
        }
    }
    // A `line` instruction that was skipped over gives the location of the code that follows.
    while (body_[at_].op == Op::line) --at_;
    emit(Opcode::bits, std::move(operands));
}

}  // namespace joist::beam
