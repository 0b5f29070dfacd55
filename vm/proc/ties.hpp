// A process's links and monitors. Each end keeps its own record and hears of changes by signal, so
// only the scheduler that is running the process touches them. They are ordered, so that the
// signals of an exit go out in the same order in every run.
#pragma once

#include <map>

#include "vm/term/identity.hpp"

namespace joist {

struct Ties {
    struct Link {
        // While an unlink is unacknowledged, its number. The link has no effect then, but keeps a
        // link signal that crossed the unlink from setting up half a link.
        std::int64_t unlinking = 0;

        bool is_active() const { return unlinking == 0; }
    };

    struct Monitor {
        Pid other;
        Term name;  // what the monitored process was named by, or []
    };

    std::map<Pid, Link> links;
    std::map<ReferenceId, Monitor> watching;
    std::map<ReferenceId, Monitor> watchers;
    std::int64_t unlinks = 0;
};

}  // namespace joist
