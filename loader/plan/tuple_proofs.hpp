// Finds the `field` instructions that need no check when they run.
#pragma once

#include <vector>

#include "loader/image.hpp"

namespace joist {

// For each instruction of a verified function: whether it is a `field` whose source has, on the one
// path that leads to it, been shown to be a tuple with that element.
std::vector<bool> prove_tuple_fields(const Image::Function& function);

}  // namespace joist
