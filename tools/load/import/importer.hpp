// The way in to `joist import`: turns a HAR file, an OpenAPI document or curl commands into the
// source of a load test. Any thread may use this.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/load/import/script_writer.hpp"

namespace joist::load {

// The kind of input is told from its content. `hosts` are those of a HAR file to keep besides its
// site. The source is laid out, and is known to assemble. Throws std::runtime_error.
ImportedScript import_script(std::string_view input, std::string_view module,
                             std::span<const std::string> hosts);

}  // namespace joist::load
