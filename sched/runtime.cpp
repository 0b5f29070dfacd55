#include "sched/runtime.hpp"

#include "sched/scheduler.hpp"
#include "vm/assert.hpp"

namespace joist {

Runtime::Runtime(const RuntimeOptions& options, std::vector<std::unique_ptr<Reactor>> reactors,
                 std::array<std::unique_ptr<Port>, 2> consoles, AtomTable& atoms, CodeTable& code)
    : RuntimeState(options, reactors.size(), reactors.front()->now(), atoms, code),
      meter_(*this, options.max_memory),
      reclaimer_(*this, meter_),
      memory_(*this, meter_, reclaimer_) {
    for (std::unique_ptr<Reactor>& reactor : reactors) {
        schedulers_.push_back(
            std::make_unique<Scheduler>(*this, schedulers_.size(), std::move(reactor)));
        add_scheduler(schedulers_.back()->state());
    }
    for (std::unique_ptr<Port>& port : consoles) ports().add(std::move(port));
    Reactor& clock = *scheduler_states().front()->reactor;
    shared().started = clock.now();
    shared().time_offset =
        clock.wall_time().time_since_epoch() - shared().started.time_since_epoch();
}

Runtime::~Runtime() {
    BlockCache& blocks = schedulers_.front()->blocks();
    for (const Pid pid : processes().pids()) {
        Process& process = *processes().find(pid);
        Signal::destroy_chain(process.inbox.close().first, blocks);
        process.release(blocks);
    }
    const auto drop_call = [&blocks](const DirtyTicket& ticket) {
        if (ticket.call != nullptr) Signal::destroy_chain(ticket.call->prepared_signal, blocks);
    };
    for (SchedulerState* each : scheduler_states()) each->dirty_jobs.each_finished(drop_call);
    for (Port* port : ports().all()) Signal::destroy_chain(port->inbox.close().first, blocks);
    // Ports use the reactors, which go with the schedulers.
    ports().destroy_all();
}

void Runtime::set_observer(Observer* observer) {
    for (SchedulerState* each : scheduler_states()) {
        JOIST_CHECK((each->observer == nullptr) != (observer == nullptr));
        each->observer = observer;
        each->host.is_simulated = observer != nullptr;
        each->run_queue.set_observer(observer, each->index);
        // The one thread is never in a step while it inspects the VM, so it need not wait.
        inspection().retire(each->index);
    }
}

}  // namespace joist
