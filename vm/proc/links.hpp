// A process's ends of its links. Each end keeps its own record and hears of changes by signal, so
// only the thread that is running the process touches them.
#pragma once

#include <cstdint>
#include <map>

#include "vm/term/identity.hpp"

namespace joist {

struct Link {
    // While an unlink is unacknowledged, its number. The link has no effect then, but keeps a link
    // signal that crossed the unlink from setting up half a link.
    std::int64_t unlinking = 0;
    // The link signal arrived after the signal that ended this process. The other end is therefore
    // told `noproc`, as if the process had already gone.
    bool came_late = false;

    bool is_active() const { return unlinking == 0; }
};

struct Links {
    // Ordered, so that the signals of an exit go out in the same order in every run.
    std::map<Pid, Link> peers;
    std::int64_t unlinks = 0;  // how many this process has begun, which numbers them
};

}  // namespace joist
