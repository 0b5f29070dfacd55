#include "vm/interp/select/emitter.hpp"

#include "vm/interp/fusion/superinstructions.hpp"

namespace joist {
namespace {

std::size_t in_whole_words(std::size_t bytes) { return (bytes + 7) / 8 * 8; }

// One more than the highest bit that is set.
std::size_t extent(std::span<const std::uint64_t> set) {
    for (std::size_t word = set.size(); word > 0; --word) {
        if (set[word - 1] != 0) return (word - 1) * 64 + std::bit_width(set[word - 1]);
    }
    return 0;
}

}  // namespace

void Emitter::begin_function(const FunctionName& function) {
    const Word header{.function = &function};
    write_code(&header, sizeof header);
}

void Emitter::end_function() {
    fuse_superinstructions(operations_);
    operations_.clear();
}

void Emitter::write_code(const void* source, std::size_t bytes) {
    if (storage_ != nullptr && bytes != 0) std::memcpy(storage_ + code_bytes_, source, bytes);
    code_bytes_ += in_whole_words(bytes);
}

std::size_t Emitter::write_data(const void* source, std::size_t bytes) {
    if (storage_ != nullptr && bytes != 0) {
        std::memcpy(storage_ + data_start_ + data_bytes_, source, bytes);
    }
    return std::exchange(data_bytes_, data_bytes_ + in_whole_words(bytes));
}

void Emitter::emit(Handler handler, const void* operands, std::size_t bytes) {
    if (storage_ != nullptr) operations_.push_back(reinterpret_cast<Word*>(storage_ + code_bytes_));
    write_code(static_cast<const void*>(&handler), sizeof handler);
    write_code(operands, bytes);
    last_has_site_ = std::exchange(next_has_site_, false);
    close_site();
}

void Emitter::note_local_call(const Function& callee) {
    if (storage_ == nullptr) return;
    local_calls_.push_back(
        {std::bit_cast<const Word**>(code_address(code_bytes_ + sizeof(Word))), &callee});
}

CodeSite* Emitter::site_in_storage() const {
    return storage_ == nullptr ? nullptr : std::bit_cast<CodeSite*>(data_address(site_offset_));
}

void Emitter::close_site() {
    CodeSite* site = site_in_storage();
    if (site != nullptr && last_has_site_)
        site->next = std::bit_cast<Word*>(code_address(code_bytes_));
}

S Emitter::source(const isa::Operand& operand) {
    const auto bytes = static_cast<std::int32_t>(operand.value * sizeof(Term));
    if (operand.kind == isa::Operand::Kind::x) return {bytes};
    if (operand.kind == isa::Operand::Kind::y) return {bytes | S::in_y};
    return {offset_to(data_address(write_data(&operand.value, sizeof(Term)))) | S::in_code};
}

SiteRef Emitter::site(const LinkedInstruction& instruction) {
    if (!std::exchange(next_has_site_, true)) {
        CodeSite site = instruction.site;
        const std::size_t operands = write_data(site.operand_data, site.operands().size_bytes());
        site.operand_data = std::bit_cast<const isa::Operand*>(data_address(operands));
        site_offset_ = write_data(&site, sizeof site);
        // It may want so much memory that the process has to be collected first.
        if (site.opcode == isa::Opcode::bits) {
            const std::uint64_t y_words = instruction.live_y.size();
            write_data(&y_words, sizeof y_words);
            write_live_sets(instruction);
        }
    }
    return {offset_to(data_address(site_offset_))};
}

void Emitter::write_live_sets(const LinkedInstruction& instruction) {
    const std::size_t live = write_data(instruction.live_x.data(), instruction.live_x.size_bytes());
    write_data(instruction.live_y.data(), instruction.live_y.size_bytes());
    if (CodeSite* site = site_in_storage()) {
        site->live = std::bit_cast<const std::uint64_t*>(data_address(live));
        site->x_words = static_cast<std::uint16_t>(instruction.live_x.size());
    }
}

Frame Emitter::frame(const LinkedInstruction& instruction, std::size_t op_bytes) {
    const SiteRef reference = site(instruction);
    write_live_sets(instruction);
    const std::size_t slots = std::max(extent(instruction.live_y), instruction.least_slots);
    return {static_cast<std::uint16_t>((slots + 1) * sizeof(Term)),
            static_cast<std::uint16_t>(slots == 0 ? 0 : instruction.live_y[0]),
            reference.offset - static_cast<std::int32_t>(op_bytes)};
}

}  // namespace joist
