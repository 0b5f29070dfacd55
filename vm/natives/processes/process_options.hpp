// The options that several natives on processes share. For the thread that owns the terms.
#pragma once

#include "vm/signals/outgoing.hpp"

namespace joist::natives {

// Reads the options of erlang:monitor/3 into `options`. False unless `list` is a proper list of
// {alias, When} and {tag, Tag}.
bool read_monitor_options(Term list, MonitorOptions& options);

// The flags that a process can also be started with.
struct ProcessFlags {
    Priority priority;
    ProcessSettings settings;

    // Gives none() if there is no such flag.
    Term get(Arena& arena, Term name) const;
    // False if there is no such flag, or the value is wrong.
    bool set(Term name, Term value);

    static ProcessFlags of(const Process& process) {
        return {process.priority, process.settings()};
    }
    void apply_to(Process& process) const;
};

}  // namespace joist::natives
