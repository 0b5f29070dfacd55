// Turns a draft into a function of an image.
#pragma once

#include "asm/draft.hpp"
#include "asm/syntax/reporter.hpp"

namespace joist::assembler {

// Reports what is wrong with the flow of control and of values. A function that uses raw registers
// only is left as it is written. `image` has all the functions and imports that the draft names.
void allocate_registers(Draft& draft, const Image& image, Reporter& reporter);

}  // namespace joist::assembler
