// What process_info/2 can be asked.
#pragma once

#include "vm/term/arena.hpp"

namespace joist::natives {

// A list of atoms, without the flags.
Term process_info_items(Arena& arena);

}  // namespace joist::natives
