// Opens joist_protobuf.so when it is first needed. Any thread may use this.
#pragma once

#include "tools/protobuf/interface.hpp"

namespace joist::load {

// Throws std::runtime_error.
const protobuf::Library& protobuf_library();

}  // namespace joist::load
