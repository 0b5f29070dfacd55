// What a scheduler does once its VM has stopped: see FinalFlush.
#include "sched/scheduler.hpp"

namespace joist {

// A port with anything to do is in some list or queue, or awaits some reactor, and a scheduler
// takes ports from every queue before it leaves. After that it only sees its writes to the consoles
// out.
Scheduler::Step Scheduler::finish_io() {
    last_charge_ = 0;
    runtime_.epochs().begin_step(index_);
    reactor_->poll();
    const bool serves_ports = !has_left_ || wound_up_at_;
    // The last scheduler watches those descriptors anew, and so is told of them itself.
    if (!serves_ports) readiness_.clear();
    tell_ready_ports();
    if (wound_up_at_) keep_time_for_ports();
    TaskList ports = std::exchange(ready_.ports, {});
    for (std::size_t i = 0; serves_ports && i < runtime_.schedulers().size(); ++i) {
        RunQueue& queue = runtime_.run_queue(i);
        while (Task* port = queue.length(Priority::port) != 0 ? queue.pop_port() : nullptr)
            ports.push(*port);
    }
    if (!ports.empty()) {
        while (Task* port = ports.pop()) run(static_cast<Port&>(*port));
        return Step::worked;
    }
    // Every reader in a simulation is one of the VM's own, and will never read again.
    if (!std::exchange(has_left_, true) && final_flush().leave() && !is_simulated) {
        wound_up_at_ = now();
        tell_every_port(FinalFlush::wind_up);
        if (!ready_.ports.empty()) return Step::worked;
    }
    if (activity_.busy.is_busy()) activity_.busy.set_busy(false, reactor_->now());
    return awaits_readers() || reactor_->is_writing() ? Step::idle : Step::stopped;
}

bool Scheduler::awaits_readers() {
    return wound_up_at_ && !final_flush().has_timed_out() &&
           runtime_.ports_with_unwritten_bytes != 0;
}

void Scheduler::keep_time_for_ports() {
    const Instant present = now();
    timers_.fire_due(present, SIZE_MAX, [this](TimerId id, const Timer& timer) {
        timer.to.is_port() ? fire(id, timer) : discard(timer);
    });
    const std::optional<Duration> limit = final_flush().limit();
    if (!limit || present < *wound_up_at_ + *limit || !awaits_readers()) return;
    final_flush().note_time_out();
    tell_every_port(FinalFlush::give_up);
}

// The ports with nothing to write come first. Closing them tells a writer whose reader is in this
// VM that nobody is left to read.
void Scheduler::tell_every_port(Term event) {
    std::vector<Port*> ports = runtime_.ports().all();
    std::ranges::partition(ports, [](const Port* port) { return !port->has_unwritten_bytes; });
    for (Port* port : ports) {
        if (port->id != console(Stream::output) && port->id != console(Stream::error))
            notify(*port, event);
    }
}

std::optional<Instant> Scheduler::alarm_while_stopping() {
    if (!awaits_readers()) return std::nullopt;
    const std::optional<Instant> timer = timers_.next_deadline();
    const std::optional<Duration> limit = final_flush().limit();
    return limit ? std::min(*wound_up_at_ + *limit, timer.value_or(Instant::max())) : timer;
}

}  // namespace joist
