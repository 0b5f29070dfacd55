// Turns a ir into a function of an image.
#pragma once

#include "asm/allocate/ir_function.hpp"
#include "asm/source/reporter.hpp"

namespace joist::assembler {

// Reports what is wrong with the flow of control and of values. A function that uses raw registers
// only is left as it is written. `image` has all the functions and imports that the ir names.
void allocate_registers(IrFunction& ir, const Image& image, Reporter& reporter);

}  // namespace joist::assembler
