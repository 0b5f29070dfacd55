#include "sched/runtime.hpp"

#include "sched/scheduler.hpp"
#include "vm/interp/spawn.hpp"

namespace joist {

Runtime::Runtime(const RuntimeOptions& options, std::vector<std::unique_ptr<Reactor>> reactors,
                 std::array<std::unique_ptr<Port>, 2> consoles, AtomTable& atoms, CodeTable& code)
    : options_(options),
      atoms_(atoms),
      code_(code),
      epochs_(reactors.size()),
      processes_(options.max_processes, reactors.size(), epochs_),
      idlers_(reactors.size()),
      ports_(std::move(consoles)) {
    for (std::unique_ptr<Reactor>& reactor : reactors) {
        schedulers_.push_back(
            std::make_unique<Scheduler>(*this, schedulers_.size(), std::move(reactor)));
    }
    Reactor& clock = schedulers_.front()->reactor();
    stores_.started = clock.now();
    stores_.time_offset = clock.wall_time().time_since_epoch() - stores_.started.time_since_epoch();
}

Runtime::~Runtime() {
    BlockCache& blocks = schedulers_.front()->blocks();
    for (const Pid pid : processes_.pids()) {
        Process& process = *processes_.find(pid);
        Signal::destroy_chain(process.inbox.close().first, blocks);
        process.release(blocks);
    }
    for (const std::unique_ptr<Port>& port : ports_) {
        Signal::destroy_chain(port->inbox.close().first, blocks);
    }
}

void Runtime::start_main(const Export& function, Term argument) {
    Scheduler& first = *schedulers_.front();
    Process& process = *prepare_process(first, function.entry.load(), {&argument, 1});
    process.initial_call = &function;
    main_ = process.pid;
    first.launch(process);
}

void Runtime::stop(Outcome outcome) {
    if (stopping_.exchange(true)) return;
    outcome_ = std::move(outcome);
    for (const std::unique_ptr<Scheduler>& scheduler : schedulers_) scheduler->reactor().wake();
}

}  // namespace joist
