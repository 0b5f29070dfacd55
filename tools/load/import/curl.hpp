// Reads the requests that curl commands would make. Any thread may use this.
#pragma once

#include <string_view>

#include "tools/load/import/journey.hpp"

namespace joist::load {

// An option that would change the request, and that a script cannot express, throws
// std::runtime_error. A variable of the shell becomes a parameter.
Journey read_curl(std::string_view text);

}  // namespace joist::load
