// How an instruction is written, for the reference page and for hints.
#pragma once

#include <string>

#include "vm/isa/instructions.hpp"

namespace joist::assembler {

// Such as `D = add S, S [else @L]`.
std::string instruction_form(const isa::InstructionInfo& info);

}  // namespace joist::assembler
