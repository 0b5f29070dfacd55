// Checks all of a module but its code: its name, files, functions, imports and exports.
#pragma once

#include "loader/image.hpp"
#include "loader/verify/report.hpp"

namespace joist::verification {

void check_tables(const Image& image, Report& report);

}  // namespace joist::verification
