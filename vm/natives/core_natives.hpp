// The natives that need nothing but the VM. Every guard native is among them. Any thread may use
// this.
#pragma once

#include "vm/native_api/registry.hpp"

namespace joist {

const NativeRegistry& core_natives();

}  // namespace joist
