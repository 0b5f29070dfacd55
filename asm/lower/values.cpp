#include "asm/lower/values.hpp"

#include "asm/lower/conditions.hpp"

namespace joist::assembler {

using Kind = Expression::Kind;

Operand ValueBuilder::operand(const Expression& value) {
    if (value.is_constant()) return Operand::constant(value.value);
    if (value.kind == Kind::name && bindings_ != nullptr) {
        if (const Operand* bound = bindings_->find(value)) return *bound;
    }
    if (value.kind == Kind::name || value.kind == Kind::pinned) {
        return out_.read(value.name, value.span);
    }
    const Operand result = out_.temporary();
    build(result, value);
    return result;
}

std::vector<Operand> ValueBuilder::operands(std::span<const Expression> values) {
    std::vector<Operand> result;
    result.reserve(values.size());
    for (const Expression& value : values) result.push_back(operand(value));
    return result;
}

void ValueBuilder::emit(Opcode opcode, std::vector<Operand> first,
                        std::span<const Expression> rest) {
    for (const Expression& value : rest) first.push_back(operand(value));
    out_.emit(opcode, std::move(first));
}

void ValueBuilder::build(Operand destination, const Expression& value) {
    switch (value.kind) {
    case Kind::tuple: return emit(Opcode::tuple, {destination}, value.parts);
    case Kind::format: return emit(Opcode::format, {destination}, value.parts);
    case Kind::list: return list(destination, value);
    case Kind::map: return map(destination, value);
    case Kind::bits: return bits(destination, value);
    case Kind::self: return out_.emit(Opcode::self, {destination});
    case Kind::comparison:
    case Kind::type_test:
    case Kind::negation: return build_boolean(*this, destination, value);
    case Kind::local_fun: {
        const auto arity = static_cast<std::uint32_t>(value.parts[0].value.size_value());
        return out_.emit(
            Opcode::closure,
            {destination, out_.module().function({{}, value.value, arity, value.span})});
    }
    default: return out_.emit(Opcode::move, {destination, operand(value)});
    }
}

void ValueBuilder::list(Operand destination, const Expression& value) {
    Operand tail = operand(value.parts.back());
    for (std::size_t i = value.parts.size() - 1; i-- > 0;) {
        const Operand head = operand(value.parts[i]);
        const Operand cell = i == 0 ? destination : out_.temporary();
        out_.emit(Opcode::cons, {cell, head, std::exchange(tail, cell)});
    }
}

// One instruction for each run of entries of the same kind.
void ValueBuilder::map(Operand destination, const Expression& value) {
    Operand base = operand(value.parts.front());
    std::span entries = std::span(value.parts).subspan(1);
    do {
        const Kind kind = entries.empty() ? Kind::put_entry : entries.front().kind;
        std::vector<Operand> operands{destination, base, {}};
        for (; !entries.empty() && entries.front().kind == kind; entries = entries.subspan(1)) {
            for (const Expression& part : entries.front().parts) operands.push_back(operand(part));
        }
        if (!entries.empty()) base = operands[0] = out_.temporary();
        out_.emit(kind == Kind::put_entry ? Opcode::map_put : Opcode::map_update,
                  std::move(operands));
    } while (!entries.empty());
}

void ValueBuilder::bits(Operand destination, const Expression& value) {
    std::vector<Operand> operands{destination, {}};
    for (const Expression& segment : value.parts) {
        for (const Expression& part : segment.parts) operands.push_back(operand(part));
        operands.push_back(Operand::number(segment.segment.pack()));
    }
    out_.emit(Opcode::bits, std::move(operands));
}

}  // namespace joist::assembler
