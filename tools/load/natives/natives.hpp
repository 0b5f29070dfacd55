// The natives of load tests. A VM has them only while it runs one, so elsewhere a program may have
// modules of its own named `http` and `load`.
#pragma once

#include <string>

#include "vm/native_api/registry.hpp"
#include "vm/native_api/work.hpp"

namespace joist::load {

// Sorted by module, name and arity.
const std::vector<const Native*>& all_natives();

NativeGroup http_group();
NativeGroup session_group();
NativeGroup html_group();
NativeGroup stream_group();  // in tools/load/stream_natives
NativeGroup script_group();
NativeGroup pacing_group();

// The name of a step or a check. Throws ArgumentError.
std::string name_in(Term term);

}  // namespace joist::load
