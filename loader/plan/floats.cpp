// Keeps floats off the heap from one operation to the next. Arithmetic on a float gives a float or
// fails, so a run of it is known from its first operand on; multiplying by 1.0 starts one from any
// number. A result stays a bare double in its X register if only such arithmetic reads it, and no
// label or safe point comes between.
#include "loader/plan/link_plan.hpp"
#include "vm/assert.hpp"
#include "vm/term/type_test.hpp"

namespace joist {
namespace {

using isa::Opcode;
using isa::Operand;

// How far a result is followed, which keeps the work linear.
constexpr std::size_t reach = 64;
constexpr std::size_t most_known = 32;

bool is_arithmetic(Opcode opcode) {
    return (opcode >= Opcode::add && opcode <= Opcode::fdiv) || opcode == Opcode::neg;
}

bool is_float_constant(const Operand& operand) {
    return operand.kind == Operand::Kind::constant && operand.term().is_float();
}

bool is_conversion(const Image::Instruction& in) {
    return in.opcode == Opcode::mul && is_float_constant(in.operands[2]) &&
           in.operands[2].term().float_value() == 1;
}

// Whether the instruction names every register that it reads, and is no safe point.
bool is_plain(Opcode opcode) {
    return opcode <= Opcode::map_update ? !isa::info(opcode).has(isa::ends_flow)
                                        : opcode == Opcode::guard;
}

bool has_role(const Image::Instruction& in, const Operand& place, isa::Role role) {
    for (std::size_t i = 0; i < in.operands.size(); ++i) {
        const isa::Role own = isa::info(in.opcode).role(i);
        if (in.operands[i] == place && (own == role || own == isa::Role::exchanged)) return true;
    }
    return false;
}
bool reads(const Image::Instruction& in, const Operand& place) {
    return has_role(in, place, isa::Role::source);
}
bool writes(const Image::Instruction& in, const Operand& place) {
    return has_role(in, place, isa::Role::destination);
}

}  // namespace

void LinkPlan::plan_floats() {
    if (!mark_floats()) return;
    for (std::size_t index = 0; index < code_.size(); ++index) fold_into_user(index);
    for (const auto pass : {&LinkPlan::fold_following_move, &LinkPlan::unbox}) {
        for (std::size_t index = 0; index < code_.size(); ++index) {
            const Step& step = steps_[index];
            if (step.hints.is_float && !step.is_absorbed && is_arithmetic(code_[index].opcode))
                (this->*pass)(index);
        }
    }
}

// Marks the arithmetic that is known to be on floats, and says whether there is any.
bool LinkPlan::mark_floats() {
    bool has_any = false;
    std::vector<Operand> known;
    const auto is_known = [&known](const Operand& source) {
        return is_float_constant(source) || std::ranges::find(known, source) != known.end();
    };
    for (std::size_t index = 0; index < code_.size(); ++index) {
        const Image::Instruction& in = code_[index];
        if (steps_[index].is_target || !is_plain(in.opcode) || known.size() > most_known)
            known.clear();
        if (!facts_.instructions[index].reachable) continue;
        const bool is_float =
            is_arithmetic(in.opcode) && (in.opcode == Opcode::fdiv || is_known(in.operands[1]) ||
                                         (in.opcode != Opcode::neg && is_known(in.operands[2])));
        const bool gives_float =
            is_float || (in.opcode == Opcode::move && is_known(in.operands[1]));
        std::erase_if(known, [&in](const Operand& place) { return writes(in, place); });
        if (gives_float) known.push_back(in.operands[0]);
        if (in.opcode == Opcode::test_type &&
            in.operands[0].value == static_cast<std::size_t>(TypeTest::flonum))
            known.push_back(in.operands[1]);
        steps_[index].hints.is_float = is_float;
        has_any |= is_float;
    }
    return has_any;
}

// Float arithmetic converts its sources itself, so a conversion or a constant that is read once, by
// the next such operation, needs no operation of its own. It then fails later, and in the name of
// that operation; so only X registers may be written meanwhile, since a handler reads none.
void LinkPlan::fold_into_user(std::size_t index) {
    const auto is_supply = [this](std::size_t at) {
        const Image::Instruction& in = code_[at];
        return is_conversion(in) ||
               (in.opcode == Opcode::move && is_float_constant(in.operands[1]));
    };
    if (!facts_.instructions[index].reachable || steps_[index].is_absorbed || !is_supply(index))
        return;
    const Image::Instruction& supply = code_[index];
    const Operand& made = supply.operands[0];
    const Operand& source = supply.operands[1];
    std::size_t user = index + 1;
    JOIST_ASSERT(user < code_.size());
    if (is_supply(user) && !steps_[user].is_target &&
        code_[user].operands[0].kind == Operand::Kind::x && !reads(code_[user], made) &&
        !writes(code_[user], made) && !writes(code_[user], source) &&
        (code_[user].opcode == Opcode::move ||
         code_[user].operands[3].kind == Operand::Kind::absent)) {
        ++user;
    }
    const Image::Instruction& use = code_[user];
    const auto raises = [](const Image::Instruction& in) {
        return in.opcode == Opcode::move || in.operands.back().kind == Operand::Kind::absent;
    };
    if (made.kind != Operand::Kind::x || !steps_[user].hints.is_float || steps_[user].is_target ||
        is_supply(user) || !reads(use, made) || !raises(supply) || !raises(use) ||
        (use.operands[0] != made && is_live(made, user + 1))) {
        return;
    }
    std::vector<Operand> folded = operands(user);
    for (std::size_t i = 1; i < folded.size(); ++i) {
        if (use.operands[i] == made) folded[i] = source;
    }
    steps_[user].operands = std::move(folded);
    steps_[index].is_absorbed = true;
}

void LinkPlan::fold_following_move(std::size_t index) {
    if (!follows(index + 1, Opcode::move) || steps_[index + 1].is_absorbed) return;
    const Operand& result = code_[index].operands[0];
    const std::vector<Operand>& move = code_[index + 1].operands;
    if (result.kind != Operand::Kind::x || move[1] != result || is_live(result, index + 2)) return;
    steps_[index].operands = operands(index);
    steps_[index].operands[0] = move[0];
    steps_[index + 1].is_absorbed = true;
}

void LinkPlan::unbox(std::size_t index) {
    const Operand result = code_[index].operands[0];
    if (result.kind != Operand::Kind::x || result.value == 0 || operands(index)[0] != result)
        return;
    std::vector<std::size_t> users;
    for (std::size_t at = index + 1; is_live(result, at); ++at) {
        const Image::Instruction& in = code_[at];
        if (at > index + reach || steps_[at].is_target || !is_plain(in.opcode)) return;
        for (const Operand& operand : in.operands) {
            if (operand.kind == Operand::Kind::label && is_live(result, operand.value)) return;
        }
        if (reads(in, result)) {
            if (steps_[at].is_absorbed || !(steps_[at].hints.is_float || in.opcode == Opcode::move))
                return;
            users.push_back(at);
        }
        if (writes(in, result)) break;
    }
    steps_[index].hints.unboxed |= 1;
    for (const std::size_t user : users) {
        steps_[user].hints.is_float = true;
        for (std::size_t i = 1; i < code_[user].operands.size(); ++i) {
            if (code_[user].operands[i] == result) steps_[user].hints.unboxed |= 1U << i;
        }
    }
}

}  // namespace joist
