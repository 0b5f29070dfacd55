// Makes a journey through the operations of an OpenAPI 3 or Swagger 2.0 document. Any thread may
// use this.
#pragma once

#include "tools/load/import/document.hpp"
#include "tools/load/import/journey.hpp"

namespace joist::load {

// Each operation is called once, with its required parameters. Throws std::runtime_error.
Journey read_openapi(const Document& root);

}  // namespace joist::load
