// A process's links and monitors, and what else few processes have. Each end keeps its own record
// and hears of changes by signal, so only the scheduler that is running the process touches them.
// They are ordered, so that the signals of an exit go out in the same order in every run.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "vm/heap/stored_term.hpp"
#include "vm/proc/dirty_call.hpp"
#include "vm/proc/errand.hpp"
#include "vm/proc/settings.hpp"
#include "vm/term/identity.hpp"

namespace joist {

// What ends an alias, besides unalias/1.
enum class Alias : std::uint8_t { none, lasting, until_reply, until_demonitor, until_either };

// The state of a native that is part-way through. It may point into the heap, which is therefore
// not collected for as long as this lasts.
struct Unfinished {
    virtual ~Unfinished() = default;
};

struct Ties {
    struct Link {
        // While an unlink is unacknowledged, its number. The link has no effect then, but keeps a
        // link signal that crossed the unlink from setting up half a link.
        std::int64_t unlinking = 0;
        // It was behind the signal that ended the process, and so gets the reason `noproc`.
        bool came_late = false;

        bool is_active() const { return unlinking == 0; }
    };

    struct Monitor {
        Pid other;
        Term name;               // what the monitored process was named by, or []
        bool came_late = false;  // as for a link
    };

    struct Watch : Monitor {
        Alias alias = Alias::none;          // one that ends with the monitor
        std::unique_ptr<StoredTerm> tag{};  // in place of 'DOWN'
        bool began_as_alias = false;        // so the note of its reference is the watcher's pid
    };

    std::map<Pid, Link> links;
    std::map<ReferenceId, Watch> watching;
    std::map<ReferenceId, Monitor> watchers;
    std::map<ReferenceId, Alias> aliases;
    std::int64_t unlinks = 0;
    // How often each has suspended this process, and how often this has suspended each.
    std::map<Pid, std::size_t> suspenders;
    std::map<Pid, std::size_t> suspending;
    // For suspenders that are to be told once this process has really stopped: the message, or the
    // reply that they await.
    std::vector<std::pair<Pid, std::optional<StoredTerm>>> owed_notices;
    std::unique_ptr<Unfinished> unfinished;
    std::unique_ptr<Errand> errand;
    std::shared_ptr<DirtyCall> dirty_call;
    std::vector<std::pair<Pid, Signal*>> farewells;  // see prepare_to_end()
    // What the process holds outside the VM, such as a file, and lets go of when it ends.
    std::shared_ptr<void> resource;
    // What the program round the VM knows the process as, such as a user in a load test.
    std::shared_ptr<void> role;
    bool is_refused_a_spawn = false;      // its next one, for want of memory
    bool has_long_mailbox = false;        // as the system monitor was last told
    std::size_t permanent_additions = 0;  // see MemoryBudget::admits_permanent()
    std::size_t tables_owned = 0;         // ever
    bool is_past_heap_limit = false;      // as its last collection found
    std::size_t wall_time_requests = 0;   // its part of Stores::wall_time_requests
    Settings settings;
};

}  // namespace joist
