#include "asm/allocate/ir_function.hpp"
#include "vm/assert.hpp"

namespace joist::assembler {

void IrFunction::keep_only(const std::vector<bool>& kept) {
    std::vector<Image::Instruction>& code = function.code;
    JOIST_ASSERT(kept.size() == code.size() && origins.size() == code.size());
    std::vector<std::size_t> moved_to(code.size());
    std::size_t count = 0;
    for (std::size_t i = 0; i < code.size(); ++i) {
        moved_to[i] = count;
        if (!kept[i]) continue;
        if (count != i) {
            code[count] = std::move(code[i]);
            origins[count] = std::move(origins[i]);
        }
        ++count;
    }
    code.resize(count);
    origins.resize(count);
    for (Image::Instruction& instruction : code) {
        for (isa::Operand& operand : instruction.operands) {
            if (operand.kind == isa::Operand::Kind::label) operand.value = moved_to[operand.value];
        }
    }
}

}  // namespace joist::assembler
