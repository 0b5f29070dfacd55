#include "loader/beam/symbolic_code.hpp"
#include "vm/assert.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace joist::beam {

// Afterwards a label operand is the index of the item after that label.
void SymbolicCode::resolve_labels() {
    using Place = std::pair<std::uint64_t, std::size_t>;
    std::vector<Place> places;
    for (std::size_t i = 0; i < items_.size(); ++i) {
        if (items_[i].kind == Item::Kind::label) places.emplace_back(items_[i].value, i + 1);
    }
    std::ranges::sort(places);
    for (Item& item : items_) {
        for (isa::Operand& operand : item.instruction.operands) {
            if (operand.kind != isa::Operand::Kind::label) continue;
            const auto found = std::ranges::lower_bound(places, operand.value, {}, &Place::first);
            if (found == places.end() || found->first != operand.value) {
                throw LoweringError(fmt::format("label {} is not in the function", operand.value));
            }
            operand.value = found->second;
        }
    }
}

// The compiler lets paths with frames of different sizes share a block that raises. Each size gets
// a copy, up to the end of the block's flow.
std::size_t SymbolicCode::version_for(std::size_t index, std::uint64_t frame) {
    if (!items_[index].frame || items_[index].frame == frame) return index;
    const auto [copy, is_new] = copies_.try_emplace({index, frame}, items_.size());
    for (bool goes_on = is_new; goes_on; ++index) {
        if (items_.size() > most_items_) throw LoweringError("its stack frames do not agree");
        Item item = items_[index];
        item.frame.reset();
        goes_on = !item.ends_flow();
        items_.push_back(std::move(item));
    }
    return copy->second;
}

// Gives each item that can be reached the size of its frame.
void SymbolicCode::walk() {
    struct Jump {
        std::size_t item;
        std::size_t operand;
    };
    std::vector<Jump> pending;
    const auto follow = [&](std::size_t index, std::uint64_t frame) {
        for (; !items_[index].frame; ++index) {
            if (items_[index].kind == Item::Kind::label && items_[index + 1].frame) {
                // The code falls through into a label that a jump has reached already.
                if (items_[index + 1].frame == frame) return;
                items_[index] = {
                    Item::Kind::code, 0, {isa::Opcode::jump, {isa::Operand::label(index + 1)}, {}}};
            }
            Item& item = items_[index];
            item.frame = frame;
            if (item.kind == Item::Kind::frame) frame = item.value;
            if (item.kind == Item::Kind::trim) frame -= std::min(frame, item.value);
            const std::vector<isa::Operand>& operands = item.instruction.operands;
            for (std::size_t i = 0; i < operands.size(); ++i) {
                if (operands[i].kind == isa::Operand::Kind::label) pending.push_back({index, i});
            }
            if (item.ends_flow()) return;
        }
    };
    follow(0, 0);
    while (!pending.empty()) {
        const auto [item, operand] = pending.back();
        pending.pop_back();
        const std::uint64_t frame = *items_[item].frame;
        const std::size_t target =
            version_for(items_[item].instruction.operands[operand].value, frame);
        items_[item].instruction.operands[operand].value = target;
        follow(target, frame);
    }
}

std::vector<Image::Instruction> SymbolicCode::finish() && {
    JOIST_ASSERT(!items_.empty() && items_.back().ends_flow());
    JOIST_ASSERT(out_of_line_.empty() || out_of_line_.back().ends_flow());
    std::ranges::move(out_of_line_, std::back_inserter(items_));
    most_items_ = 4 * items_.size();
    resolve_labels();
    walk();
    std::vector<Image::Instruction> code;
    code.reserve(items_.size());
    for (Item& item : items_) {
        item.value = code.size();
        if (item.kind != Item::Kind::code || !item.frame) continue;
        for (isa::Operand& operand : code.emplace_back(std::move(item.instruction)).operands) {
            if (operand.kind != isa::Operand::Kind::y) continue;
            if (operand.value >= *item.frame)
                throw LoweringError("a stack slot lies outside the frame");
            operand.value = *item.frame - 1 - operand.value;
        }
    }
    for (Image::Instruction& instruction : code) {
        for (isa::Operand& operand : instruction.operands) {
            if (operand.kind == isa::Operand::Kind::label)
                operand.value = items_[operand.value].value;
        }
    }
    return code;
}

}  // namespace joist::beam
