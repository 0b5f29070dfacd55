// The register allocator: replaces the virtual registers of an IrFunction with X registers and Y
// slots.
#pragma once

#include "asm/allocate/ir_function.hpp"
#include "asm/allocate/register_names.hpp"
#include "asm/source/reporter.hpp"

namespace joist::assembler {

// Reports code that can run off the function's end, and registers that may be read before they are
// set. A function that names only X registers and Y slots is left as it is written. `image` has all
// the functions and imports that the function names. Unless `names` is null, it is filled in.
void allocate_registers(IrFunction& ir, const Image& image, Reporter& reporter,
                        RegisterNames* names = nullptr);

}  // namespace joist::assembler
