// Measures what one scheduler runs, for the trace, the system monitor and the list of the busiest
// processes. While none of those is on, slices do not come through here, and no clock is read for
// them. Only that scheduler may use it.
#pragma once

#include <array>
#include <vector>

#include "sched/state/scheduler_state.hpp"
#include "sched/watching/monitor_reporter.hpp"
#include "sched/watching/snapshot.hpp"

namespace joist {

class Tracer {
public:
    Tracer(SchedulerState& own, MonitorReporter& monitor);

    // Takes up the latest settings of the system monitor.
    void refresh();

    // If so, slices must be run by run_slice() below.
    bool watches_slices() const { return watches_slices_; }
    Slice run_slice(Process& process);
    // The process has handled its signals out of turn.
    void note_elevation(const Process& process, Slice::End end);
    void note_port_task(Term port, Instant start, Reductions used);
    // While the trace is on: adds to it each queue and level of the timing wheel whose size has
    // changed. A port whose task is beginning still counts as queued, since it may have gone
    // straight from ready to running.
    void note_queues(std::size_t starting_ports = 0);
    // The job counts for this scheduler, which sent it.
    void note_dirty_job(const DirtyTicket& ticket);

    // The processes that ended here with the most reductions, the busiest first.
    const std::vector<ProcessRow>& busiest_ended() const { return busiest_ended_; }

private:
    Duration time_since(Instant start, Reductions used) const;
    void report_collections(Pid pid);
    void remember_ended(const Process& process);

    SchedulerState& own_;
    MonitorReporter& monitor_;
    bool watches_slices_ = false;
    // The sizes that the trace last had.
    std::size_t traced_queue_length_ = 0;
    std::array<std::size_t, priority_count> traced_lengths_{};
    std::array<std::size_t, wheel_levels> traced_timers_{};
    std::vector<ProcessRow> busiest_ended_;
};

}  // namespace joist
