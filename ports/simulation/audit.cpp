#include "ports/simulation/audit.hpp"

#include <fmt/format.h>

#include "sched/state/scheduler_state.hpp"
#include "vm/assert.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

// How many processes and signals the audit may look at for each step, on average.
constexpr std::int64_t work_per_step = 200;

}  // namespace

void Audit::note_timer(Instant deadline, Instant now) {
    if (now < deadline) fault_ = fmt::format("a timer fired {} ns early", (deadline - now).count());
}

std::string Audit::after_step(const Strategy& strategy) {
    credit_ = std::min(credit_ + work_per_step, work_per_step);
    if (credit_ > 0 && fault_.empty()) check_places(strategy);
    return fault_;
}

void Audit::check_places(const Strategy& strategy) {
    std::vector<const Task*> queued;
    const auto add = [&queued](const Task& task) {
        if (task.priority != Priority::port) queued.push_back(&task);
    };
    const auto add_job = [&add](const DirtyTicket& ticket) {
        if (ticket.process != nullptr) add(*ticket.process);
    };
    strategy.each_held(add);
    const bool is_shared = runtime_.options().policy == PolicyKind::shared;
    for (SchedulerState* scheduler : runtime_.scheduler_states()) {
        JOIST_CHECK(scheduler->observer != nullptr);
        scheduler->ready.processes.each(add);
        scheduler->dirty_jobs.each_finished(add_job);
        if (!is_shared || scheduler->index == 0) scheduler->run_queue.unlocked().each(add);
    }
    for (const DirtyThreadKind kind : {DirtyThreadKind::cpu, DirtyThreadKind::io})
        runtime_.dirty_queue(kind).each(add_job);
    std::ranges::sort(queued);

    std::size_t found = 0;
    // Finding the processes takes a look at every slot that there has ever been.
    credit_ -= static_cast<std::int64_t>(runtime_.processes().slots_made() / 4);
    for (const Pid pid : runtime_.processes().pids()) {
        const Process& process = *runtime_.processes().find(pid);
        const std::size_t places = std::ranges::equal_range(queued, &process).size();
        found += places;
        JOIST_CHECK(!process.inbox.is_closed() && process.state() != ProcessState::running);
        if (places != (process.inbox.is_waiting() ? 0 : 1)) {
            fault_ = fmt::format("the process {} is {}, and in {} queues", to_string(pid.term()),
                                 process.inbox.is_waiting() ? "waiting" : "not waiting", places);
        }
        check_order(process);
    }
    if (found != queued.size()) fault_ = "a process that has ended is in a queue";
}

// A signal that became a message only as it was accepted has no number of its own.
void Audit::check_order(const Process& process) {
    std::vector<std::uint64_t> order;
    process.inbox.each_from_newest(
        [&](const Signal& signal) { order.push_back(numbers_[&signal]); });
    const std::size_t unaccepted = order.size();
    for (const Signal* signal = process.mailbox.oldest(); signal != nullptr;
         signal = signal->following()) {
        if (signal->kind == SignalKind::message) order.push_back(numbers_[signal]);
    }
    std::reverse(order.begin() + static_cast<std::ptrdiff_t>(unaccepted), order.end());
    credit_ -= static_cast<std::int64_t>(1 + order.size());
    if (!std::ranges::is_sorted(order, std::greater()))
        fault_ = fmt::format("the signals of {} are out of order", to_string(process.pid.term()));
}

}  // namespace joist
