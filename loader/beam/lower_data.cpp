// Moves, lists, tuples, maps and floats.
#include <algorithm>

#include "loader/beam/lowering.hpp"
#include "vm/term/compare.hpp"

namespace joist::beam {

bool Lowering::lower_data(In in) {
    switch (in.op) {
    case Op::move:
        // A value that is only moved to X0 to be returned can be returned from where it is.
        if (value(in[1]) == Operand::x(0) && returns_next()) {
            emit(Opcode::ret, {value(in[0])});
        } else {
            emit(Opcode::move, {value(in[1]), value(in[0])});
        }
        break;
    case Op::swap: emit(Opcode::swap, {value(in[0]), value(in[1])}); break;
    case Op::put_list: emit(Opcode::cons, {value(in[2]), value(in[0]), value(in[1])}); break;
    case Op::get_list:
    case Op::get_hd:
    case Op::get_tl: lower_uncons(in, {}); break;
    case Op::get_tuple_element:
        emit(Opcode::field, {value(in[2]), value(in[0]), Operand::number(number(in[1])), {}});
        break;
    case Op::put_tuple2: {
        std::vector<Operand> operands{value(in[0])};
        for (const Arg& element : groups(in, 1)) operands.push_back(value(element));
        emit(Opcode::tuple, std::move(operands));
        break;
    }
    case Op::set_tuple_element: {
        // BEAM changes the tuple in place, knowing that only this register holds it.
        std::vector<Operand> operands{value(in[1]), value(in[1]), {}};
        for (const Instruction* next = &in;; ++at_) {
            operands.insert(operands.end(),
                            {Operand::number(number((*next)[2])), value((*next)[0])});
            next = ahead(Op::set_tuple_element);
            if (next == nullptr || (*next)[1] != in[1]) break;
        }
        emit(Opcode::with_fields, std::move(operands));
        break;
    }
    case Op::update_record: {
        std::vector<Operand> operands{value(in[3]), value(in[2]), {}};
        for (auto rest = groups(in, 2); !rest.empty(); rest = rest.subspan(2)) {
            operands.insert(operands.end(), {Operand::number(number(rest[0]) - 1), value(rest[1])});
        }
        emit(Opcode::with_fields, std::move(operands));
        break;
    }
    default: return false;
    }
    return true;
}

void Lowering::lower_uncons(In in, Operand otherwise) {
    const Operand tail = in.op == Op::get_hd ? scratch() : value(in.args.back());
    const Operand head = in.op == Op::get_tl || value(in[1]) == tail ? scratch(1) : value(in[1]);
    emit(Opcode::uncons, {head, tail, value(in[0]), otherwise});
}

bool Lowering::lower_map(In in) {
    switch (in.op) {
    case Op::put_map_assoc:
    case Op::put_map_exact: {
        std::vector<Operand> operands{value(in[2]), value(in[1]), else_label(in[0])};
        std::vector<std::pair<Operand, Operand>> pairs;
        for (auto rest = groups(in, 2); !rest.empty(); rest = rest.subspan(2))
            pairs.emplace_back(value(rest[0]), value(rest[1]));
        // Of several keys that are missing, BEAM names the least.
        if (std::ranges::none_of(pairs,
                                 [](const auto& pair) { return pair.first.is_register(); })) {
            std::ranges::stable_sort(pairs, [](const auto& a, const auto& b) {
                return std::is_lt(compare_keys(a.first.term(), b.first.term()));
            });
        }
        for (const auto& [key, changed] : pairs) operands.insert(operands.end(), {key, changed});
        emit(in.op == Op::put_map_assoc ? Opcode::map_put : Opcode::map_update,
             std::move(operands));
        break;
    }
    case Op::has_map_fields:
        for (const Arg& key : groups(in, 1)) {
            emit(Opcode::map_get, {scratch(), value(in[1]), value(key), label(in[0])});
        }
        break;
    case Op::get_map_elements: {
        // The value that takes the place of the map is fetched last.
        const std::span<const Arg> pairs = groups(in, 2);
        for (const bool replaces_map : {false, true}) {
            for (auto rest = pairs; !rest.empty(); rest = rest.subspan(2)) {
                if ((rest[1] == in[1]) != replaces_map) continue;
                emit(Opcode::map_get, {value(rest[1]), value(in[1]), value(rest[0]), label(in[0])});
            }
        }
        break;
    }
    default: return false;
    }
    return true;
}

// A float register holds an ordinary term, and each operation checks its own result. The linker
// finds those that need no box.
bool Lowering::lower_float(In in) {
    const auto arithmetic = [&](Opcode opcode) {
        emit(opcode, {value(in[3]), value(in[1]), value(in[2]), else_label(in[0])});
    };
    switch (in.op) {
    case Op::fclearerror:
    case Op::fcheckerror: break;
    case Op::fmove:
        if (in[0].kind == Arg::Kind::constant || in[0].kind == Arg::Kind::float_register) {
            emit(Opcode::move, {value(in[1]), value(in[0])});
            break;
        }
        [[fallthrough]];  // which tells the linker that it is a float
    case Op::fconv:
        emit(Opcode::mul,
             {value(in[1]), value(in[0]), literal(module_.image.literals->arena().flonum(1)), {}});
        break;
    case Op::fadd: arithmetic(Opcode::add); break;
    case Op::fsub: arithmetic(Opcode::sub); break;
    case Op::fmul: arithmetic(Opcode::mul); break;
    case Op::fdiv: arithmetic(Opcode::fdiv); break;
    case Op::fnegate: emit(Opcode::neg, {value(in[2]), value(in[1]), else_label(in[0])}); break;
    default: return false;
    }
    return true;
}

}  // namespace joist::beam
