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

}  // namespace joist
