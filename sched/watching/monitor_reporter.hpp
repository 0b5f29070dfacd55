// Sends the process that has called erlang:system_monitor/2 what it asked to hear of one scheduler.
// Only that scheduler may use it.
#pragma once

#include <span>

#include "sched/state/scheduler_state.hpp"

namespace joist {

class MonitorReporter {
public:
    explicit MonitorReporter(Host& host) : host_(host) {}

    // It works from its own copy of the settings, which refresh() brings up to date.
    bool is_stale(const SharedState& shared) const {
        return shared.system_monitor.version() != version_;
    }
    void refresh();
    bool is_on() const { return settings_.monitor != Pid::nobody(); }

    // For long_schedule and long_message_queue. `entered` is where the slice began.
    void report_slice(Process& process, Slice::End end, Duration took, const FunctionName* entered);
    // For long_gc and large_heap.
    void report_collections(Pid pid, std::span<const Collection> collections);
    void report_busy_port(Pid sender, Term port);

private:
    void report_mailbox(Process& process);
    void tell(Pid pid, Term kind, Term details);

    Host& host_;
    std::size_t version_ = 0;
    MonitorSettings settings_;
};

}  // namespace joist
