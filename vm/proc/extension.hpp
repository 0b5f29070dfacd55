// The state that few processes have. It is allocated when a process first needs any part of it,
// which keeps a plain process small. Only the thread that is running the process touches it.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "vm/heap/stored_term.hpp"
#include "vm/proc/dirty_call.hpp"
#include "vm/proc/dirty_job.hpp"
#include "vm/proc/links.hpp"
#include "vm/proc/monitors.hpp"
#include "vm/proc/settings.hpp"

namespace joist {

// For erlang:suspend_process/2, and for busy ports, which suspend their writers.
struct Suspensions {
    // How many times each other process has suspended this one, and this one each other process.
    std::map<Pid, std::size_t> suspended_by;
    std::map<Pid, std::size_t> suspending;
    // The suspenders that are to be told once this process has really stopped. Each gets a message
    // with its tag, or else the reply that it awaits.
    std::vector<std::pair<Pid, std::optional<StoredTerm>>> owed_notices;
};

// The state of a native that is part-way through. It may point into the heap, which is therefore
// not collected for as long as this lasts.
struct Unfinished {
    virtual ~Unfinished() = default;
};

// Work that spans more than one slice.
struct PendingWork {
    std::unique_ptr<Unfinished> unfinished;
    std::unique_ptr<DirtyJob> job;  // while the process is frozen
    std::shared_ptr<DirtyCall> dirty_call;
    std::vector<std::pair<Pid, Signal*>> exit_signals;  // see prepare_to_end()
};

// What code outside the VM keeps with a process. Both are released when it ends.
struct Attachments {
    std::shared_ptr<void> resource;   // for a driver: an open file, for example
    std::shared_ptr<void> user_data;  // for the program that embeds the VM
};

// What the VM's limits and monitors remember about a process.
struct Accounting {
    bool is_refused_a_spawn = false;      // its next spawn fails, for want of memory
    bool has_long_mailbox = false;        // as the system monitor was last told
    bool is_past_heap_limit = false;      // as its last collection found
    std::size_t permanent_additions = 0;  // see MemoryBudget::admits_permanent()
    std::size_t tables_owned = 0;         // including those that it has deleted or given away
    std::size_t wall_time_requests = 0;   // its part of SharedState::wall_time_requests
};

struct ProcessExtension {
    Links links;
    Monitors monitors;
    Suspensions suspensions;
    PendingWork pending;
    Attachments attachments;
    Accounting accounting;
    ProcessSettings settings;
};

}  // namespace joist
