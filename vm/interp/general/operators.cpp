// Arithmetic, comparisons and tests, on any terms.
#include "vm/interp/general/forms.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/number.hpp"

namespace joist {
namespace {

using isa::Opcode;

struct Operator {
    Term (*apply)(Arena&, Term, Term);
    Term name;
};

constexpr Operator operator_of(Opcode opcode) {
    switch (opcode) {
    case Opcode::add: return {number::add, "+"_atom};
    case Opcode::sub: return {number::subtract, "-"_atom};
    case Opcode::mul: return {number::multiply, "*"_atom};
    case Opcode::fdiv: return {number::divide, "/"_atom};
    case Opcode::div: return {number::quotient, "div"_atom};
    case Opcode::rem: return {number::remainder, "rem"_atom};
    case Opcode::band: return {number::bit_and, "band"_atom};
    case Opcode::bor: return {number::bit_or, "bor"_atom};
    case Opcode::bxor: return {number::bit_xor, "bxor"_atom};
    case Opcode::bsl: return {number::shift_left, "bsl"_atom};
    case Opcode::bsr: return {number::shift_right, "bsr"_atom};
    case Opcode::neg:
        return {[](Arena& arena, Term a, Term) { return number::negate(arena, a); }, "-"_atom};
    default:
        return {[](Arena& arena, Term a, Term) { return number::bit_not(arena, a); }, "bnot"_atom};
    }
}

bool holds(Opcode opcode, Term a, Term b) {
    switch (opcode) {
    case Opcode::if_lt: return std::is_lt(compare(a, b));
    case Opcode::if_ge: return std::is_gteq(compare(a, b));
    case Opcode::if_eq: return std::is_eq(compare(a, b));
    case Opcode::if_ne: return std::is_neq(compare(a, b));
    case Opcode::if_same: return same(a, b);
    default: return !same(a, b);
    }
}

const Word* fail_arithmetic(const Execution& e, Term outcome, std::span<const Term> arguments) {
    if (const Word* otherwise = e.else_label()) return otherwise;
    const Term reason = outcome == Term::too_large() ? "system_limit"_atom : "badarith"_atom;
    return e.raise_as(operator_of(e.site().opcode).name, arguments, reason);
}

const Word* calculate(const Execution& e) {
    const Operator op = operator_of(e.site().opcode);
    const std::size_t arity = e.count() - 2;
    const std::array<Term, 2> arguments = {e.get(1), e.get(arity)};
    const Term result = op.apply(e.heap(), arguments[0], arguments[1]);
    if (result.is_value()) {
        if (result.is_box()) e.charge(result.fields().size());
        return e.give(result);
    }
    return fail_arithmetic(e, result, std::span(arguments).first(arity));
}

const Word* branch_on_order(const Execution& e) {
    return e.branch(holds(e.site().opcode, e.get(0), e.get(1)), 2);
}

}  // namespace

const Word* general::arithmetic(Machine& machine, const Word* ip) {
    return run_restartable<calculate>(machine, ip);
}

const Word* general::float_arithmetic(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const unsigned unboxed = at_offset<FloatSite>(ip + 1, 0)->unboxed;
    const auto source = [&](std::size_t index) {
        return (unboxed >> index & 1) != 0 ? e.heap().flonum(std::bit_cast<double>(e.get(index)))
                                           : e.get(index);
    };
    if (e.site().opcode == Opcode::move) return e.give(source(1));
    const std::size_t arity = e.count() - 2;
    const std::array<Term, 2> arguments = {source(1), source(arity)};
    // Both sources may be integers whose conversions were left to this operation.
    const std::optional<double> first = number::to_double(arguments[0]);
    const Term result =
        first ? operator_of(e.site().opcode).apply(e.heap(), e.heap().flonum(*first), arguments[1])
              : Term::none();
    if (!result.is_value()) return fail_arithmetic(e, result, std::span(arguments).first(arity));
    return e.give((unboxed & 1) != 0 ? result[0] : result);
}

const Word* general::comparison(Machine& machine, const Word* ip) {
    return run_restartable<branch_on_order>(machine, ip);
}

const Word* general::test_fun(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term fun = e.get(0);
    return e.branch(!fun.is_fun() || Term::from_size(fun_arity(fun)) != e.get(1), 2);
}

const Word* general::switch_value(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term value = e.get(0);
    for (std::size_t i = 2; i < e.count(); i += 2) {
        if (same(value, e.get(i))) return e.label(i + 1);
    }
    return e.label(1);
}

}  // namespace joist
