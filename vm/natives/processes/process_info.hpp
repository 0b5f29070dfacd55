// What process_info/2 can be asked. For the thread that owns the arena.
#pragma once

#include "vm/term/arena.hpp"

namespace joist::natives {

// The names of its items, as a list of atoms. The process flags are not among them.
Term process_info_items(Arena& arena);

}  // namespace joist::natives
