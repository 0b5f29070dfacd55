// What the load tester adds to the runtime: the natives of `http` and `load`, the module
// joist_load, and the directives of scripts. Any thread may use this.
#pragma once

#include "tools/runtime/extension.hpp"

namespace joist::load {

// It is not enabled: the natives need a running test, which run_load_test() binds them to.
Extension extension();

}  // namespace joist::load
