// The natives that every program can call: those of vm/natives, and those in this folder, which
// call the operating system. A VM starts from a copy of this registry. Any thread may use it.
#pragma once

#include "vm/native_api/registry.hpp"

namespace joist {

const NativeRegistry& standard_natives();

}  // namespace joist
