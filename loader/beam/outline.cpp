#include "loader/beam/outline.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace joist::beam {

using Kind = isa::Operand::Kind;

// Afterwards a label operand is the index of an item.
void Outline::resolve_labels() {
    using Place = std::pair<std::uint64_t, std::size_t>;
    std::vector<Place> places;
    for (std::size_t i = 0; i < items_.size(); ++i) {
        if (items_[i].kind == Item::Kind::label) places.emplace_back(items_[i].value, i);
    }
    std::ranges::sort(places);
    for (Item& item : items_) {
        for (isa::Operand& operand : item.instruction.operands) {
            if (operand.kind != Kind::label) continue;
            const auto found = std::ranges::lower_bound(places, operand.value, {}, &Place::first);
            if (found == places.end() || found->first != operand.value) {
                throw Fault(fmt::format("label {} is not in the function", operand.value));
            }
            operand.value = found->second;
        }
    }
}

// Paths with frames of different sizes meet only in code that uses no slot, so the first decides.
void Outline::walk() {
    std::vector<std::pair<std::size_t, std::uint64_t>> pending{{0, 0}};
    while (!pending.empty()) {
        auto [index, frame] = pending.back();
        pending.pop_back();
        for (; index < items_.size() && !std::exchange(items_[index].is_reached, true); ++index) {
            Item& item = items_[index];
            if (item.kind == Item::Kind::frame) frame = item.value;
            if (item.kind == Item::Kind::trim) frame -= std::min(frame, item.value);
            if (item.kind != Item::Kind::code) continue;
            for (isa::Operand& operand : item.instruction.operands) {
                if (operand.kind == Kind::label) pending.emplace_back(operand.value, frame);
                if (operand.kind != Kind::y) continue;
                if (operand.value >= frame) throw Fault("a stack slot lies outside the frame");
                operand.value = frame - 1 - operand.value;
            }
            if (isa::info(item.instruction.opcode).has(isa::ends_flow)) break;
        }
    }
}

std::vector<Image::Instruction> Outline::finish() && {
    std::ranges::move(aside_, std::back_inserter(items_));
    resolve_labels();
    walk();
    std::vector<Image::Instruction> code;
    code.reserve(items_.size());
    for (Item& item : items_) {
        item.value = code.size();
        if (item.kind == Item::Kind::code && item.is_reached) {
            code.push_back(std::move(item.instruction));
        }
    }
    for (Image::Instruction& instruction : code) {
        for (isa::Operand& operand : instruction.operands) {
            if (operand.kind == Kind::label) operand.value = items_[operand.value].value;
        }
    }
    return code;
}

}  // namespace joist::beam
