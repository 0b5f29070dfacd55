#include "loader/verify/receives.hpp"
#include "vm/assert.hpp"

#include <algorithm>

namespace joist::verification {
namespace {

using isa::Opcode;
using EdgeKind = FlowGraph::EdgeKind;

// The states that a receive may be in on the paths to an instruction, one bit each.
using States = std::uint8_t;
constexpr States outside = 1;
constexpr States scanning = 2;   // there may be a message to peek at
constexpr States holding = 4;    // `peek` gave a message
constexpr States empty = 8;      // `peek` gave none
constexpr States sleeping = 16;  // as scanning, but nothing has peeked, so it may simply wait again

bool uses_mailbox(const Image::Instruction& instruction) {
    switch (instruction.opcode) {
    case Opcode::peek:
    case Opcode::take:
    case Opcode::pass:
    case Opcode::pass_older:
    case Opcode::wait:
    case Opcode::wait_for: return true;
    default: return false;
    }
}

States states_along(EdgeKind kind, Opcode opcode, States before) {
    if (kind == EdgeKind::exception) return outside;
    switch (opcode) {
    case Opcode::peek: return kind == EdgeKind::next ? holding : empty;
    case Opcode::take: return outside;
    case Opcode::pass:
    case Opcode::pass_older: return scanning;
    case Opcode::wait:
    case Opcode::wait_for:
        if (kind == EdgeKind::next) return outside;
        return (before & empty) != 0 ? scanning : sleeping;
    default: return before;
    }
}

struct Rule {
    States allowed;
    std::string_view otherwise;
};

Rule rule_for(const isa::InstructionInfo& info) {
    switch (info.opcode) {
    case Opcode::peek:
        return {outside | scanning | sleeping,
                "may follow another `peek` with no `take`, `pass` or wait between them"};
    case Opcode::take:
    case Opcode::pass: return {holding, "needs a message from `peek` on every path"};
    case Opcode::wait:
    case Opcode::wait_for:
        return {outside | empty | sleeping, "may be reached before `peek` has run out of messages"};
    default: break;
    }
    const bool is_tail_call = info.has(isa::calls) && info.has(isa::ends_flow);
    if (is_tail_call || info.opcode == Opcode::ret || info.opcode == Opcode::try_begin ||
        info.opcode == Opcode::pass_older) {
        return {outside, "may be reached inside a receive"};
    }
    return {outside | scanning | holding | empty | sleeping, {}};
}

// States only grow, so an instruction is visited at most once for each.
std::vector<States> find_states(const Image::Function& function, const FlowGraph& graph) {
    std::vector<States> states(function.code.size());
    std::vector<std::uint32_t> pending{0};
    states.at(0) = outside;
    while (!pending.empty()) {
        const std::uint32_t index = pending.back();
        pending.pop_back();
        for (const FlowGraph::Edge& edge : graph.edges_from(index)) {
            const States after =
                states_along(edge.kind, function.code[index].opcode, states[index]);
            if ((after & ~states[edge.to]) == 0) continue;
            states[edge.to] |= after;
            pending.push_back(edge.to);
        }
    }
    return states;
}

}  // namespace

void check_receives(const Image::Function& function, const FlowGraph& graph, FunctionFacts& facts,
                    ErrorList& report) {
    JOIST_ASSERT(facts.instructions.size() == function.code.size());
    if (std::ranges::none_of(function.code, uses_mailbox)) return;
    const std::vector<States> states = find_states(function, graph);
    for (std::uint32_t i = 0; i < states.size(); ++i) {
        const isa::InstructionInfo& info = isa::info(function.code[i].opcode);
        const Rule rule = rule_for(info);
        if ((states[i] & ~rule.allowed) != 0) report.add(i, "`{}` {}", info.name, rule.otherwise);
        facts.instructions[i].in_receive = (states[i] & ~outside) != 0;
    }
}

}  // namespace joist::verification
