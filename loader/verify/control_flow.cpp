#include "loader/verify/control_flow.hpp"
#include "vm/assert.hpp"

namespace joist::verification {

using isa::Opcode;

[[gnu::flatten]] void FlowGraph::build(const Image::Function& function, FunctionFacts& facts) {
    code_ = function.code;
    JOIST_ASSERT(!code_.empty());
    nodes_.assign(code_.size(), {});
    edges_.clear();
    postorder_.clear();
    facts.instructions.resize(code_.size());
    if (code_[0].opcode == Opcode::caught) report_.add(0, "a function cannot begin with `caught`");
    settle_handler(0, no_handler);
    visit(0, facts.instructions[0]);
    while (!path_.empty()) {
        SearchFrame& top = path_.back();
        if (top.next_edge == nodes_[top.index].end_out) {
            postorder_.push_back(top.index);
            path_.pop_back();
            continue;
        }
        const std::uint32_t next = edges_[top.next_edge++].to;
        if (!facts.instructions[next].reachable) visit(next, facts.instructions[next]);
    }
}

void FlowGraph::visit(std::uint32_t index, FunctionFacts::Instruction& facts) {
    const Image::Instruction& instruction = code_[index];
    const isa::InstructionInfo& info = isa::info(instruction.opcode);
    const Handler handler = nodes_[index].handler;
    nodes_[index].first_out = static_cast<std::uint32_t>(edges_.size());
    path_.push_back({index, nodes_[index].first_out});
    facts.reachable = true;
    if (handler != no_handler) facts.handler = handler;

    if (info.has(isa::ends_flow)) {
        if (handler != no_handler && info.has(isa::calls)) {
            report_.add(index, "a tail call cannot be made inside a try");
        }
    } else if (index + 1 == code_.size()) {
        report_.add(index, "the code runs off the end of the function");
    } else {
        follow(index, index + 1, EdgeKind::next, handler_after(index));
    }

    bool raises = info.has(isa::raises);
    // The label of `try_begin` is not a place that it goes to.
    const std::size_t count =
        instruction.opcode == Opcode::try_begin ? 0 : instruction.operands.size();
    for (std::size_t i = 0; i < count; ++i) {
        const isa::Operand& operand = instruction.operands[i];
        if (operand.kind != isa::Operand::Kind::label) continue;
        if (raises && info.role(i) == isa::Role::optional_else) raises = false;
        follow(index, static_cast<std::uint32_t>(operand.value), EdgeKind::label, handler);
    }
    if (raises && handler != no_handler && code_[handler].opcode == Opcode::caught) {
        add_edge(index, handler, EdgeKind::exception);
    }
    nodes_[index].end_out = static_cast<std::uint32_t>(edges_.size());
}

FlowGraph::Handler FlowGraph::handler_after(std::uint32_t index) {
    const Image::Instruction& instruction = code_[index];
    const Handler handler = nodes_[index].handler;
    if (instruction.opcode == Opcode::try_begin) {
        const auto target = static_cast<std::uint32_t>(instruction.operands[0].value);
        if (code_[target].opcode == Opcode::caught) {
            settle_handler(target, handler);
        } else {
            report_.add(index, "the label of `try_begin` must lead to a `caught`");
        }
        return target;
    }
    if (instruction.opcode != Opcode::try_end) return handler;
    if (handler != no_handler) return nodes_[handler].handler;
    report_.add(index, "`try_end` has no `try_begin`");
    return no_handler;
}

void FlowGraph::follow(std::uint32_t from, std::uint32_t to, EdgeKind kind, Handler handler) {
    JOIST_ASSERT(to < code_.size());
    if (code_[to].opcode == Opcode::caught) {
        report_.add(from, "this leads to a `caught`, which only an exception may reach");
        return;
    }
    settle_handler(to, handler);
    add_edge(from, to, kind);
}

void FlowGraph::settle_handler(std::uint32_t index, Handler handler) {
    Node& node = nodes_[index];
    if (!node.is_settled) {
        node.is_settled = true;
        node.handler = handler;
    } else if (node.handler != handler && !node.has_conflict) {
        node.has_conflict = true;
        report_.add(index, "the paths that meet here are not inside the same tries");
    }
}

void FlowGraph::add_edge(std::uint32_t from, std::uint32_t to, EdgeKind kind) {
    edges_.push_back({from, to, nodes_[to].last_in, kind});
    nodes_[to].last_in = static_cast<std::uint32_t>(edges_.size() - 1);
}

}  // namespace joist::verification
