// Checks all of a module but its code: its name, files, functions, imports and exports.
#pragma once

#include "loader/image.hpp"
#include "loader/verify/error_list.hpp"

namespace joist::verification {

void check_tables(const Image& image, ErrorList& report);
// The part of check_tables() that concerns the imports.
void check_imports(const Image& image, ErrorList& report);

}  // namespace joist::verification
