// Images for tests, made without the assembler so that they can break any rule.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "loader/image.hpp"
#include "vm/term/atom_table.hpp"

namespace joist::test {

// Instructions are parted by `;` and operands by spaces: x0 and y0 are registers, @0 a label, f0 a
// function, i0 an import, #0 a number, 0 a constant and _ an absent label.
std::vector<Image::Instruction> sketch_code(std::string_view text);

// The module `m`, from the file m.jasm. Function 0 is f/arity with that code, on lines from 1, and
// function 1 is g/2. Import 0 is other:h/1, 1 is the guard erlang:abs/1, and 2 is erlang:throw/1.
Image sketch_image(AtomTable& atoms, std::string_view code, std::uint32_t arity = 1);

// What the verifier has against an image, a line each: "INSTRUCTION: message", or the message.
std::string objections(Image& image);

}  // namespace joist::test
