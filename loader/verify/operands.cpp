#include "loader/verify/operands.hpp"

#include <algorithm>

#include "vm/natives/core_natives.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/segment.hpp"
#include "vm/term/type_test.hpp"

namespace joist::verification {
namespace {

using isa::Opcode;
using isa::Operand;
using isa::Role;
using Kind = Operand::Kind;

bool is_constant(const Operand& operand) {
    if (operand.kind != Kind::constant) return false;
    const Term term = operand.term();
    if (term.is_immediate()) return term.is_small() || term.is_atom() || term.is_nil();
    if (term.is_on_heap()) return false;
    if (term.is_cons()) return true;
    return term.is_tuple() || term.is_number() || term.is_map() || term.is(Box::external_fun) ||
           term.is(Box::heap_bits) || term.is(Box::slice);
}

bool is_below(const Operand& operand, Kind kind, std::size_t limit) {
    return operand.kind == kind && operand.value < limit;
}

const char* expect(bool holds, const char* wanted) { return holds ? nullptr : wanted; }

}  // namespace

OperandChecker::OperandChecker(const Image& image, ErrorList& report)
    : image_(image), report_(report), known_guards_(image.imports.size()) {}

[[gnu::flatten]] std::optional<Extent> OperandChecker::check(const Image::Function& function) {
    code_size_ = function.code.size();
    if (code_size_ == 0) {
        report_.add({}, "the function has no code");
        return std::nullopt;
    }
    if (code_size_ > max_function_instructions) {
        report_.add({}, "the function has {} instructions; the limit is {}", code_size_,
                    max_function_instructions);
        return std::nullopt;
    }
    const std::size_t errors_before = report_.count();
    extent_ = {};
    std::uint32_t arguments = function.arity;
    for (at_ = 0; at_ < code_size_; ++at_) {
        check_instruction(function.code[at_]);
        if (report_.count() != errors_before) continue;
        arguments = std::max(arguments, implicit_reads(image_, function, function.code[at_]));
    }
    // An arity past the limit has been reported with the table that holds it.
    if (report_.count() != errors_before || arguments > max_function_arity) return std::nullopt;
    extent_.x_count = std::max({extent_.x_count, arguments, 1U});
    return extent_;
}

void OperandChecker::check_instruction(const Image::Instruction& instruction) {
    if (instruction.location.file >= image_.files.size() && !image_.files.empty()) {
        report_.add(at_, "source file {} does not exist", instruction.location.file);
    }
    const auto number = static_cast<unsigned>(instruction.opcode);
    if (!isa::is_opcode(number)) {
        report_.add(at_, "unknown opcode {}", number);
        return;
    }
    const isa::InstructionInfo& info = isa::info(instruction.opcode);
    const std::size_t count = instruction.operands.size();
    if (!info.accepts_count(count)) {
        report_.add(at_, "`{}` cannot have {} operands", info.name, count);
        return;
    }
    const std::size_t errors_before = report_.count();
    for (std::size_t i = 0; i < count; ++i) {
        if (const char* wanted = fault_of(info.role(i), instruction.operands[i])) {
            report_.add(at_, "operand {} of `{}` must be {}", i + 1, info.name, wanted);
        }
    }
    if (report_.count() != errors_before) return;
    check_destinations(instruction);
    check_counts(instruction);
}

const char* OperandChecker::fault_of(Role role, const Operand& operand) {
    switch (role) {
    case Role::destination:
    case Role::exchanged: return fault_of_register(operand);
    case Role::source:
        if (operand.is_register()) return fault_of_register(operand);
        return expect(is_constant(operand), "a register or a constant value");
    case Role::constant: return expect(is_constant(operand), "a constant value");
    case Role::optional_else:
        return operand.kind == Kind::absent ? nullptr : fault_of_label(operand);
    case Role::label:
    case Role::required_else: return fault_of_label(operand);
    case Role::number:
        return expect(is_below(operand, Kind::number, max_tuple_arity + 1),
                      "a number no greater than the largest tuple size");
    case Role::type_test:
        return expect(is_below(operand, Kind::number, type_test_names.size()), "a type test");
    case Role::segment:
        return expect(operand.kind == Kind::number && Segment::unpack(operand.value).has_value(),
                      "a segment layout");
    case Role::function:
        return expect(is_below(operand, Kind::function, image_.functions.size()),
                      "a function of this module");
    case Role::import:
        return expect(is_below(operand, Kind::import, image_.imports.size()),
                      "an import of this module");
    }
    return "of a known role";
}

const char* OperandChecker::fault_of_register(const Operand& operand) {
    if (!operand.is_register()) return "a register";
    const bool is_x = operand.kind == Kind::x;
    if (operand.value >= (is_x ? isa::x_registers : isa::y_slots)) return "a register that exists";
    std::uint32_t& count = is_x ? extent_.x_count : extent_.y_count;
    count = std::max(count, static_cast<std::uint32_t>(operand.value + 1));
    return nullptr;
}

const char* OperandChecker::fault_of_label(const Operand& operand) {
    ++extent_.labels;
    return expect(is_below(operand, Kind::label, code_size_), "a label in this function");
}

void OperandChecker::check_destinations(const Image::Instruction& instruction) {
    const std::size_t count = isa::info(instruction.opcode).destinations();
    for (std::size_t i = 1; i < count; ++i) {
        for (std::size_t earlier = 0; earlier < i; ++earlier) {
            if (instruction.operands[earlier] != instruction.operands[i]) continue;
            report_.add(at_, "destinations {} and {} are the same register", earlier + 1, i + 1);
        }
    }
}

void OperandChecker::check_counts(const Image::Instruction& instruction) {
    const isa::InstructionInfo& info = isa::info(instruction.opcode);
    const std::vector<Operand>& operands = instruction.operands;
    const std::size_t sources = operands.size() - info.operands.size();
    if (info.has(isa::calls) && operands.back().kind == Kind::number &&
        operands.back().value > max_function_arity) {
        report_.add(at_, "a call passes {} arguments; the limit is {}", operands.back().value,
                    max_function_arity);
    }
    const auto target_arity = [&] { return image_.functions[operands[1].value].arity; };
    switch (instruction.opcode) {
    case Opcode::closure:
        if (sources <= target_arity()) return;
        report_.add(at_, "a closure captures {} values for a function of arity {}", sources,
                    target_arity());
        return;
    case Opcode::start:
    case Opcode::start_link:
        if (sources == target_arity()) return;
        report_.add(at_, "`{}` passes {} arguments to a function of arity {}", info.name, sources,
                    target_arity());
        return;
    case Opcode::tuple:
        if (sources <= max_tuple_arity) return;
        report_.add(at_, "a tuple has {} elements; the limit is {}", sources, max_tuple_arity);
        return;
    case Opcode::guard: check_guard(operands[1].value, sources); return;
    default: return;
    }
}

void OperandChecker::check_guard(std::size_t import, std::size_t sources) {
    const Image::Import& target = image_.imports[import];
    if (!target.module.is_atom() || !target.name.is_atom()) return;  // reported with the imports
    const std::string_view module = atom_text(target.module);
    const std::string_view name = atom_text(target.name);
    if (!known_guards_[import]) {
        const Native* native = core_natives().find(module, name, target.arity);
        if (native == nullptr || native->kind != NativeKind::guard) {
            report_.add(at_, "{}:{}/{} is not a guard native", module, name, target.arity);
            return;
        }
        known_guards_[import] = true;
    }
    if (sources != target.arity) {
        report_.add(at_, "`guard` passes {} arguments to {}:{}/{}", sources, module, name,
                    target.arity);
    }
}

}  // namespace joist::verification
