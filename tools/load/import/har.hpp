// Reads the journey in a browser's HTTP Archive. Any thread may use this.
#pragma once

#include <span>
#include <string>

#include "tools/load/import/document.hpp"
#include "tools/load/import/journey.hpp"

namespace joist::load {

// It keeps the requests to the site of the first page, and to `hosts`. Throws std::runtime_error.
Journey read_har(const Document& archive, std::span<const std::string> hosts);

}  // namespace joist::load
