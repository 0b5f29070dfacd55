// A process's ends of its monitors, and its aliases. Each end keeps its own record and hears of
// changes by signal, so only the thread that is running the process touches them.
#pragma once

#include <map>
#include <memory>

#include "vm/heap/stored_term.hpp"
#include "vm/term/identity.hpp"

namespace joist {

// What ends an alias, besides unalias/1.
enum class Alias : std::uint8_t { none, lasting, until_reply, until_demonitor, until_either };

// Either end of a monitor.
struct Monitor {
    Pid other;
    Term name;               // the registered name that the monitor was set on, or [] for a pid
    bool came_late = false;  // see Link::came_late
};

// The end that belongs to the process that set the monitor, and that gets the 'DOWN' message.
struct OwnMonitor : Monitor {
    Alias alias = Alias::none;          // an alias that ends with the monitor
    std::unique_ptr<StoredTerm> tag{};  // sent in place of 'DOWN'
    bool began_as_alias = false;        // if so, its reference carries the owner's pid
};

// The maps are ordered, so that the signals of an exit go out in the same order in every run.
struct Monitors {
    std::map<ReferenceId, OwnMonitor> monitoring;
    std::map<ReferenceId, Monitor> monitored_by;
    std::map<ReferenceId, Alias> aliases;
};

}  // namespace joist
