// What process_flag/2 and spawn_opt/2 set. Only the scheduler that has the process may touch it.
#pragma once

#include <array>

#include "vm/term/atom.hpp"

namespace joist {

// Indexed by Priority.
inline constexpr std::array priority_names{"max"_atom, "high"_atom, "normal"_atom, "low"_atom};

// Every term here is immediate.
struct ProcessSettings {
    Term error_handler = "error_handler"_atom;

    struct HeapLimit {
        Term size = Term::small(0);  // in words; 0 for none
        Term kill = "true"_atom;
        Term error_logger = "true"_atom;
        Term include_shared_binaries = "false"_atom;

        bool operator==(const HeapLimit&) const = default;
    } max_heap;

    Term sensitive = "false"_atom;  // hides the messages, the dictionary and the stack

    // These tune parts of BEAM that Joist does not have. They are kept only to be read back.
    Term min_heap_size = Term::small(233);
    Term min_bin_vheap_size = Term::small(46422);
    Term fullsweep_after = Term::small(65535);
    Term message_queue_data = "on_heap"_atom;
    Term scheduler = Term::small(0);
    Term save_calls = Term::small(0);
    Term async_dist = "false"_atom;

    bool operator==(const ProcessSettings&) const = default;
};

}  // namespace joist
