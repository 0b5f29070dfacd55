// Instructions that are written as the instruction table has them.
#pragma once

#include "asm/lower/line.hpp"

namespace joist::assembler {

// Null if there is none of that name.
const isa::InstructionInfo* find_instruction(std::string_view name);

// For a word that stands where the name of an instruction should.
SourceError unknown_instruction(const Token& word);

// The line is at the instruction's name.
void lower_primitive(Line& line, const isa::InstructionInfo& info,
                     std::vector<Operand> destinations);

}  // namespace joist::assembler
