// The process dictionary, which is a map that only its process can reach. For the thread that runs
// that process.
#pragma once

#include "vm/native_api/context.hpp"

namespace joist::natives {

// The dictionary of the running process, as a list of {Key, Value}.
Term dictionary_pairs(RestartableContext& context);

}  // namespace joist::natives
