#include "loader/link/function_linker.hpp"

#include <algorithm>

#include "vm/assert.hpp"
#include "vm/interp/select/select.hpp"

namespace joist {

using isa::Opcode;
using isa::Operand;

namespace {

// A call destroys every X register but X0, so the collector's maps at its return name only Y slots.
bool keeps_only_result(const Image::Instruction& instruction, const FunctionFacts& facts,
                       std::size_t index) {
    const isa::InstructionInfo& info = isa::info(instruction.opcode);
    return !info.has(isa::calls) || info.has(isa::ends_flow) ||
           facts.has_live_x_only_below(index + 1, 1);
}

void note_first_line(Function& function, const Image::Function& source) {
    const auto first = std::ranges::find_if(
        source.code, [](const Image::Instruction& each) { return each.location.line != 0; });
    if (first == source.code.end()) return;
    function.file = first->location.file;
    function.line = first->location.line;
}

}  // namespace

FunctionLinker::FunctionLinker(LinkTargets& targets, std::size_t index,
                               const Image::Function& source, const FunctionFacts& facts)
    : targets_(targets),
      function_(targets.module.functions[index]),
      source_(source),
      facts_(facts),
      plan_(source, facts, *targets.module.literals, targets.instrumenter != nullptr),
      offsets_(source.code.size()) {
    JOIST_ASSERT(function_.name == source.name && function_.arity == source.arity);
    note_first_line(targets.module.functions[index], source);
    if (targets.instrumenter != nullptr)
        probe_ = &targets.instrumenter->probe(function_, source, facts, plan_);
}

void FunctionLinker::emit(Emitter& out) {
    out.begin_function(*function_.lasting_name);
    entry_ = out.code_bytes();
    if (probe_ != nullptr) probe_->at_entry(out);
    if (facts_.y_count > Stack::ordinary_frame_slots) {
        operands_ = {Operand::number(facts_.y_count)};
        select_frame_reservation(out, linked(out, 0, 0));
    }
    for (std::size_t index = 0; index < source_.code.size(); ++index) {
        if (facts_.instructions[index].reachable) emit_instruction(out, index);
    }
    for (auto& [to, offset] : loops_) {
        offset = out.code_bytes();
        emit_loop(out, to, to);
    }
    out.end_function();
}

void FunctionLinker::emit_instruction(Emitter& out, std::size_t position) {
    const LinkPlan::Step& step = plan_[position];
    const std::size_t index = step.instruction;
    const Image::Instruction& instruction = source_.code[index];
    const Opcode opcode = instruction.opcode;
    JOIST_ASSERT(facts_.instructions[index].reachable);
    JOIST_ASSERT(keeps_only_result(instruction, facts_, index));
    offsets_[position] = out.code_bytes();
    if (probe_ != nullptr) probe_->before(out, index);
    if (opcode == Opcode::try_begin || step.is_absorbed || emit_inverted(out, index)) return;
    if (opcode == Opcode::jump || opcode == Opcode::pass) {
        operands_.clear();
        if (opcode == Opcode::pass) select_instruction(out, linked(out, index, index));
        return emit_jump(out, index, instruction.operands[0].value);
    }

    const bool is_bare_closure = opcode == Opcode::closure && instruction.operands.size() == 2;
    operands_ = plan_.operands(position);
    resolve_operands(out, index);
    if (is_bare_closure)
        operands_[1] = Operand::constant(bare_closure(instruction.operands[1].value));
    LinkedInstruction in = linked(out, index, opcode == Opcode::caught ? index + 1 : index);
    in.hints = step.hints;
    if (is_bare_closure) in.site.opcode = Opcode::move;
    if (targets_.has_switch_points) select_switch_point(out, in);
    select_instruction(out, in);
    if (opcode == Opcode::caught) offsets_[index] = out.latest_site();
}

// A conditional jump backwards becomes the opposite test, which jumps over a loop. The two then
// fuse, where a loop at the function's end would cost another dispatch.
bool FunctionLinker::emit_inverted(Emitter& out, std::size_t index) {
    const Image::Instruction& instruction = source_.code[index];
    const std::optional<Opcode> inverse = opposite(instruction.opcode);
    if (!inverse || instruction.operands[2].value > index) return false;
    operands_ = instruction.operands;
    operands_[2] = direct_label(out, index + 1);
    LinkedInstruction in = linked(out, index, index);
    in.site.opcode = *inverse;
    select_instruction(out, in);
    emit_loop(out, index, instruction.operands[2].value);
    return true;
}

void FunctionLinker::emit_jump(Emitter& out, std::size_t from, std::size_t to) {
    if (to <= from) return emit_loop(out, from, to);
    if (to == from + 1) return;
    if (source_.code[to].opcode == Opcode::ret && probe_ == nullptr) {
        operands_ = source_.code[to].operands;
        return select_instruction(out, linked(out, to, to));
    }
    operands_ = {direct_label(out, to)};
    LinkedInstruction in = linked(out, from, from);
    in.site.opcode = Opcode::jump;
    select_instruction(out, in);
}

void FunctionLinker::emit_loop(Emitter& out, std::size_t from, std::size_t to) {
    operands_ = {direct_label(out, to)};
    select_loop(out, linked(out, from, to));
}

Operand FunctionLinker::direct_label(const Emitter& out, std::size_t to) const {
    JOIST_ASSERT(to < offsets_.size() && facts_.instructions[to].reachable);
    return Operand::label(out.code_address(offsets_[to]));
}

void FunctionLinker::resolve_operands(const Emitter& out, std::size_t index) {
    const Image::Instruction& instruction = source_.code[index];
    const bool is_safe_point = isa::info(instruction.opcode).has(isa::reduction);
    for (Operand& operand : operands_) {
        const std::size_t value = operand.value;
        JOIST_ASSERT(operand.kind != Operand::Kind::x || value < facts_.x_count);
        JOIST_ASSERT(operand.kind != Operand::Kind::y || value < facts_.y_count);
        if (operand.kind == Operand::Kind::absent) {
            operand.value = 0;
        } else if (operand.kind == Operand::Kind::function) {
            JOIST_ASSERT(value < targets_.module.functions.size());
            const Function& function = targets_.module.functions[value];
            JOIST_ASSERT(instruction.opcode != Opcode::closure || function.lambda != nullptr);
            operand.value = instruction.opcode == Opcode::closure
                                ? std::bit_cast<std::uintptr_t>(function.lambda)
                                : std::bit_cast<std::uintptr_t>(&function);
        } else if (operand.kind == Operand::Kind::import) {
            JOIST_ASSERT(value < targets_.imports.size());
            operand.value = std::bit_cast<std::uintptr_t>(targets_.imports[value]);
        } else if (operand.kind == Operand::Kind::label) {
            operand = value > index || is_safe_point
                          ? direct_label(out, value)
                          : Operand::label(out.code_address(loops_[value]));
        }
    }
}

LinkedInstruction FunctionLinker::linked(const Emitter& out, std::size_t index,
                                         std::size_t live_at) const {
    const Image::Instruction& instruction = source_.code[index];
    const FunctionFacts::Instruction& facts = facts_.instructions[index];
    if (probe_ != nullptr) probe_->note_sites(out, live_at);
    LinkedInstruction in{};
    in.site.function = &function_;
    if (facts.handler) {
        JOIST_ASSERT(source_.code[*facts.handler].opcode == Opcode::caught);
        in.site.handler =
            std::bit_cast<const CodeSite*>(out.data_address(offsets_[*facts.handler]));
    }
    in.site.operand_data = operands_.data();
    in.site.operand_count = static_cast<std::uint32_t>(operands_.size());
    in.site.file = instruction.location.file;
    in.site.line = instruction.location.line;
    in.site.opcode = instruction.opcode;
    in.site.in_receive = facts.in_receive;
    in.live_x = facts_.live_x(live_at);
    in.live_y = facts_.live_y(live_at);
    in.least_slots = facts_.y_count > Stack::ordinary_frame_slots ? facts_.y_count : 0;
    return in;
}

Term FunctionLinker::bare_closure(std::size_t function) {
    Term& closure = targets_.bare_closures[function];
    if (!closure.is_value()) {
        LiteralPool& pool = *targets_.module.literals;
        closure = pool.seal(make_closure(pool.arena(), targets_.module.functions[function], {}));
    }
    return closure;
}

}  // namespace joist
