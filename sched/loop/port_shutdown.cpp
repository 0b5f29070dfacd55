#include "sched/loop/port_shutdown.hpp"

#include <algorithm>

#include "sched/state/delivery.hpp"
#include "vm/assert.hpp"

namespace joist {

// A port with anything to do is in some list or queue, or awaits some reactor, and a scheduler
// takes ports from every queue before it leaves. After leaving, it only waits for its writes to the
// consoles to complete.
StepResult PortShutdown::step() {
    RuntimeState& runtime = own_.runtime;
    JOIST_ASSERT(runtime.is_stopping());
    own_.charge = 0;
    runtime.epochs().begin_step(own_.index);
    own_.reactor->poll();
    const bool serves_ports = !has_left_ || wound_up_at_;
    // The last scheduler watches those descriptors anew, and so is told of them itself.
    if (!serves_ports) poller_.drop_reports();
    poller_.tell_ports();
    if (wound_up_at_) keep_time_for_ports();
    TaskList ports = std::exchange(own_.ready.ports, {});
    for (std::size_t i = 0; serves_ports && i < runtime.scheduler_states().size(); ++i) {
        RunQueue& queue = runtime.run_queue(i);
        while (Task* port = queue.length(Priority::port) != 0 ? queue.pop_port() : nullptr)
            ports.push(*port);
    }
    if (!ports.empty()) {
        while (Task* port = ports.pop()) runner_.run(static_cast<Port&>(*port));
        return StepResult::worked;
    }
    // In an observed VM every reader is one of the VM's own, and will never read again.
    if (!std::exchange(has_left_, true) && flush_.leave() && own_.observer == nullptr) {
        wound_up_at_ = own_.reactor->now();
        tell_every_port(FinalFlush::wind_up);
        if (!own_.ready.ports.empty()) return StepResult::worked;
    }
    if (own_.activity.busy.is_busy()) own_.activity.busy.set_busy(false, own_.reactor->now());
    return awaits_readers() || own_.reactor->is_writing() ? StepResult::idle : StepResult::stopped;
}

bool PortShutdown::awaits_readers() const {
    return wound_up_at_ && !flush_.has_timed_out() && own_.runtime.ports_with_unwritten_bytes != 0;
}

void PortShutdown::keep_time_for_ports() {
    const Instant present = own_.reactor->now();
    timers_.fire_due_for_ports(present);
    const std::optional<Duration> limit = flush_.limit();
    if (!limit || present < *wound_up_at_ + *limit || !awaits_readers()) return;
    flush_.note_time_out();
    tell_every_port(FinalFlush::give_up);
}

// The ports with nothing to write come first. Closing them tells a writer whose reader is in this
// VM that nobody is left to read.
void PortShutdown::tell_every_port(Term event) {
    JOIST_ASSERT(wound_up_at_.has_value());
    std::vector<Port*> ports = own_.runtime.ports().all();
    std::ranges::partition(ports, [](const Port* port) { return !port->has_unwritten_bytes; });
    for (Port* port : ports) {
        if (port->id != RuntimeState::console(Stream::output) &&
            port->id != RuntimeState::console(Stream::error))
            notify_port(own_, *port, event);
    }
}

std::optional<Instant> PortShutdown::alarm() {
    if (!awaits_readers()) return std::nullopt;
    const std::optional<Instant> timer = own_.timers.next_deadline();
    const std::optional<Duration> limit = flush_.limit();
    return limit ? std::min(*wound_up_at_ + *limit, timer.value_or(Instant::max())) : timer;
}

}  // namespace joist
