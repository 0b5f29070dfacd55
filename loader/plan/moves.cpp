// A run of moves is taken as one parallel move. What nothing reads is dropped, and the rest is put
// in a standard order, so that fewer superinstructions cover all runs. A result that is only moved
// elsewhere is written there at once.
#include <algorithm>

#include "loader/plan/link_plan.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

using isa::Opcode;
using isa::Operand;

// The most moves that are rearranged together. The limit keeps the work linear in the size of the
// code.
constexpr std::size_t longest_run = 12;

struct Move {
    Operand to;
    Operand from;
};
using Moves = std::vector<Move>;

// The standard order. Moves that save a value in a Y slot come first, then those that set X
// registers, with X0 last, and then moves from one Y slot to another.
int rank(const Move& move) {
    const auto order = [](const Operand& operand) {
        if (operand.kind == Operand::Kind::x) return operand.value == 0 ? 0 : 1;
        return operand.kind == Operand::Kind::y ? 2 : 3;
    };
    constexpr std::array starts{8, 4, 0};
    return order(move.to) == 2 && order(move.from) == 2 ? 12
                                                        : starts[order(move.to)] + order(move.from);
}

// Orders the moves so that none overwrites a register that a later one reads. Empty if they form a
// cycle, so that there is no such order.
std::optional<Moves> in_sequence(Moves parallel) {
    std::ranges::stable_sort(parallel, {}, rank);
    Moves sequence;
    while (!parallel.empty()) {
        const auto next = std::ranges::find_if(parallel, [&parallel](const Move& move) {
            return std::ranges::count(parallel, move.to, &Move::from) == 0;
        });
        if (next == parallel.end()) return std::nullopt;
        sequence.push_back(*next);
        parallel.erase(next);
    }
    return sequence;
}

}  // namespace

void LinkPlan::plan_moves() {
    const auto is_move = [this](std::size_t index) {
        return code_[index].opcode == Opcode::move && facts_.instructions[index].reachable &&
               !steps_[index].is_absorbed && !steps_[index].hints.is_float;
    };
    for (std::size_t first = 0, end = 0; first < code_.size(); first = end) {
        end = first + 1;
        if (!is_move(first)) continue;
        while (end - first < longest_run && is_move(end) && !steps_[end].is_target) ++end;
        rearrange(first, end);
    }
}

// Whether the instruction's result may be written straight to another register. That is so if it
// has one destination, names all that it reads, and is no safe point.
bool LinkPlan::may_be_redirected(std::size_t index) const {
    const Opcode opcode = code_[index].opcode;
    const bool is_simple =
        (opcode >= Opcode::add && opcode <= Opcode::bnot) || opcode == Opcode::cons ||
        (opcode >= Opcode::tuple && opcode <= Opcode::map_update) || opcode == Opcode::guard;
    return is_simple && facts_.instructions[index].reachable && !steps_[index].is_absorbed &&
           !steps_[index].hints.is_float;
}

void LinkPlan::rearrange(std::size_t first, std::size_t end) {
    // A move goes on to the next instruction, and no path runs off the end of a function.
    JOIST_ASSERT(first < end && end < code_.size());
    Moves moves;
    for (std::size_t index = first; index < end; ++index) {
        Move move{code_[index].operands[0], code_[index].operands[1]};
        if (const auto earlier = std::ranges::find(moves, move.from, &Move::to);
            earlier != moves.end())
            move.from = earlier->from;
        std::erase_if(moves, [&move](const Move& other) { return other.to == move.to; });
        if (move.to != move.from) moves.push_back(move);
    }
    std::erase_if(moves, [&](const Move& move) { return !is_live(move.to, end); });

    // Whatever needs the old value of the result's new place goes before the instruction.
    Moves early;
    std::optional<Operand> redirected;
    if (first != 0 && !steps_[first].is_target && may_be_redirected(first - 1)) {
        const Operand result = code_[first - 1].operands[0];
        const bool is_spent =
            !is_live(result, end) || std::ranges::count(moves, result, &Move::to) != 0;
        if (is_spent && std::ranges::count(moves, result, &Move::from) == 1) {
            const Operand place = std::ranges::find(moves, result, &Move::from)->to;
            const auto needs_old = [&place](const Move& move) { return move.from == place; };
            std::ranges::copy_if(moves, std::back_inserter(early), needs_old);
            if (std::ranges::none_of(
                    early, [&](const Move& move) { return is_live(move.to, first - 1); })) {
                redirected = place;
                std::erase_if(
                    moves, [&](const Move& move) { return needs_old(move) || move.to == place; });
            }
        }
    }
    const std::optional<Moves> sequence = in_sequence(std::move(moves));
    if (!sequence) return;

    std::size_t at = redirected ? first - 1 : first;
    const auto put = [&](std::size_t instruction, std::vector<Operand> operands, Hints hints = {}) {
        steps_[at] = {hints, instruction, steps_[at].is_target, false, std::move(operands)};
        ++at;
    };
    if (redirected) {
        const Hints hints = steps_[at].hints;
        std::vector<Operand> operands = code_[at].operands;
        operands[0] = *redirected;
        for (const Move& move : early) put(first, {move.to, move.from});
        put(first - 1, std::move(operands), hints);
    }
    for (const Move& move : *sequence) put(first, {move.to, move.from});
    JOIST_ASSERT(at <= end);
    for (; at < end; ++at) steps_[at].is_absorbed = true;
}

}  // namespace joist
