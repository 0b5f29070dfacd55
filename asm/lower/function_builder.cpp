#include "asm/lower/function_builder.hpp"

#include <fmt/core.h>

#include <charconv>

#include "asm/source/characters.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {

std::optional<Operand> raw_register(std::string_view name, Span span) {
    const std::string_view digits = name.substr(1);
    if ((name[0] != 'X' && name[0] != 'Y') || digits.empty() ||
        !std::ranges::all_of(digits, is_digit)) {
        return std::nullopt;
    }
    const std::size_t count = name[0] == 'X' ? isa::x_registers : isa::y_slots;
    std::size_t number = count;
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    if (number >= count) {
        throw SourceError(span, fmt::format("there is no register {}: the last is `{}{}`",
                                            backquoted(name), name[0], count - 1));
    }
    return name[0] == 'X' ? Operand::x(number) : Operand::y(number);
}

FunctionBuilder::FunctionBuilder(ModuleScope& module, std::uint32_t index, FunctionNotes* notes)
    : module_(module), notes_(notes) {
    ir_.function = module.image.functions[index];
}

void FunctionBuilder::begin_statement(const Statement& statement) {
    statement_ = statement.span();
    location_ = module_.location(statement_);
    if (notes_ != nullptr) pending_notes_.enter(statement);
}

void FunctionBuilder::emit(Opcode opcode, std::vector<Operand> operands) {
    Section& section = sections_[is_out_of_line_ ? 1 : 0];
    IrFunction::Origin origin{statement_, {}};
    for (const Operand& operand : operands) {
        if (!is_virtual(operand)) continue;
        if (const auto read = reads_.find(operand.value); read != reads_.end()) {
            origin.reads.emplace_back(*read);
        }
    }
    section.origins.push_back(std::move(origin));
    section.code.push_back({opcode, std::move(operands), location_});
    if (notes_ == nullptr) return;
    section.notes.push_back(pending_notes_.take(section.code.back(), is_out_of_line_));
}

void FunctionBuilder::note_start(const Statement& statement) {
    if (notes_ != nullptr) pending_notes_.start(statement, is_out_of_line_);
}

void FunctionBuilder::note_written_arguments() {
    if (notes_ == nullptr) return;
    sections_[is_out_of_line_ ? 1 : 0].notes.back().has_written_arguments = true;
}

Operand FunctionBuilder::read(std::string_view name, Span span) {
    const Operand result = register_named(name, span);
    reads_.insert_or_assign(result.value, span);
    if (notes_ != nullptr && !is_virtual(result)) pending_notes_.mention(result, {name, span});
    return result;
}

Operand FunctionBuilder::written(const Mention& mention) {
    const Operand result = register_named(mention.name, mention.span);
    if (notes_ == nullptr) return result;
    pending_notes_.mention(result, mention);
    notes_->names_parameter_x0 |= mention.use == Mention::Use::parameter && result == Operand::x(0);
    return result;
}

Operand FunctionBuilder::register_named(std::string_view name, Span span) {
    if (name == "_") return temporary();
    if (const std::optional<Operand> raw = raw_register(name, span)) return *raw;
    const auto [entry, is_new] = registers_.try_emplace({name, span.expansion});
    if (is_new) entry->second = ir_.add_register(name);
    return entry->second;
}

void FunctionBuilder::allow_unset(const Token& name) {
    const auto [entry, is_new] = registers_.try_emplace({name.text, name.span.expansion});
    if (is_new) entry->second = ir_.add_register(name.text);
    ir_.registers[entry->second.value - first_virtual].may_be_unset = true;
}

Operand FunctionBuilder::loop_state() {
    const Operand result = temporary();
    ir_.registers.back().is_loop_state = true;
    return result;
}

void FunctionBuilder::take_argument(Operand destination, std::size_t index) {
    JOIST_ASSERT(is_virtual(destination) && sections_[0].code.size() == ir_.parameter_moves);
    emit(Opcode::move, {destination, Operand::x(index)});
    ++ir_.parameter_moves;
}

FunctionBuilder::Region FunctionBuilder::declare_region(Region parent) {
    JOIST_ASSERT(parent < parents_.size());
    parents_.push_back(parent);
    return parents_.size() - 1;
}

void FunctionBuilder::declare_label(const Token& name, Region region) {
    const auto [entry, is_new] = labels_.try_emplace({name.text, name.span.expansion},
                                                     NamedLabel{new_label(), region, name.span});
    if (is_new) return;
    module_.reporter.error(
        {name.span, fmt::format("the label {} is defined twice", backquoted(name.text)),
         fmt::format("it is also on line {}", module_.sources.line(entry->second.span))});
    // Whichever was meant, the code after the second is no longer checked against the first.
    for (IrFunction::Register& known : ir_.registers) known.may_be_unset = true;
}

void FunctionBuilder::place_named(const Token& name) {
    const NamedLabel& named = labels_.at({name.text, name.span.expansion});
    if (named.span.offset == name.span.offset) place(named.label);
}

bool FunctionBuilder::is_label_here(const Token& name) const {
    const auto found = labels_.find({name.text, name.span.expansion});
    return found != labels_.end() && found->second.region == current_region();
}

Operand FunctionBuilder::named_label(const Token& name) {
    const Key key{name.text, name.span.expansion};
    const auto found = labels_.find(key);
    if (found == labels_.end()) {
        std::vector<std::string> known;
        known.reserve(labels_.size());
        for (const auto& [other, label] : labels_) known.emplace_back(other.first);
        throw SourceError(name.span, fmt::format("unknown label {}", backquoted(name.text)),
                          did_you_mean(name.text, known));
    }
    found->second.is_used = true;
    Region region = current_region();
    if (found->second.region == region) return found->second.label;
    while (region != 0 && region != found->second.region) region = parents_[region];
    if (region != found->second.region) {
        throw SourceError(name.span,
                          fmt::format("the label {} is inside a `try`, which can only be "
                                      "entered at its top",
                                      backquoted(name.text)));
    }
    const auto [exit, is_new] = tries_.back().exits.try_emplace(key);
    if (is_new) exit->second = {new_label(), name};
    return exit->second.from;
}

Operand FunctionBuilder::new_label() {
    places_.emplace_back();
    return Operand::label(places_.size() - 1);
}

void FunctionBuilder::place(Operand label) {
    JOIST_ASSERT(label.kind == Operand::Kind::label && label.value < places_.size());
    places_[label.value] = {is_out_of_line_, sections_[is_out_of_line_ ? 1 : 0].code.size()};
}

void FunctionBuilder::begin_try(Operand handler) {
    emit(Opcode::try_begin, {handler});
    tries_.push_back({++regions_begun_, {}});
    JOIST_ASSERT(regions_begun_ < parents_.size());
}

void FunctionBuilder::end_try(Operand after) {
    JOIST_ASSERT(!tries_.empty());
    const OpenTry ended = std::move(tries_.back());
    tries_.pop_back();
    emit(Opcode::try_end, {});
    emit(Opcode::jump, {after});
    for (const auto& [key, exit] : ended.exits) {
        place(exit.from);
        emit(Opcode::try_end, {});
        emit(Opcode::jump, {named_label(exit.to)});
    }
}

void FunctionBuilder::finish_notes() {
    for (Section& section : sections_) {
        std::ranges::move(section.notes, std::back_inserter(notes_->instructions));
    }
    for (const auto& [key, label] : labels_) {
        if (label.is_used || label.span.expansion != 0) continue;
        notes_->unused_labels.emplace_back(key.first, label.span);
    }
}

IrFunction FunctionBuilder::finish(const Statement& end) && {
    begin_statement(end);
    ir_.past_end = sections_[0].code.size();
    emit(Opcode::ret, {Operand::constant(Term::nil())});
    if (notes_ != nullptr) finish_notes();
    std::vector<Image::Instruction>& code = ir_.function.code;
    for (Section& section : sections_) {
        std::ranges::move(section.code, std::back_inserter(code));
        std::ranges::move(section.origins, std::back_inserter(ir_.origins));
    }
    for (Image::Instruction& instruction : code) {
        for (Operand& operand : instruction.operands) {
            if (operand.kind != Operand::Kind::label) continue;
            const LabelPosition& target = places_[operand.value];
            operand.value = target.index + (target.is_out_of_line ? ir_.past_end + 1 : 0);
        }
    }
    return std::move(ir_);
}

}  // namespace joist::assembler
