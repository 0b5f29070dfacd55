// The process dictionary, which is a map that only its process can reach.
#pragma once

#include "vm/native_api/context.hpp"

namespace joist::natives {

// That of the running process, as a list of {Key, Value}.
Term dictionary_pairs(Context& context);

}  // namespace joist::natives
