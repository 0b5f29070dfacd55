// Names the funs of a module, as other VMs and other versions of it know them. Any thread may use
// it.
#pragma once

#include <optional>
#include <vector>

#include "loader/image.hpp"
#include "vm/term/lambda.hpp"

namespace joist {

// For each function of a verified image: its name as a fun, or nothing if no closure can be made of
// it.
std::vector<std::optional<LambdaName>> lambda_names(const Image& image);

// The same for the image of an outline, which has no code to go by. A closure can be made of each
// fun in the table of an Erlang module, and of any function of an assembled one. The checksum of an
// assembled module then covers only its names and arities, which is enough for Joist's own.
std::vector<std::optional<LambdaName>> lambda_names_of_outline(const Image& image);

}  // namespace joist
