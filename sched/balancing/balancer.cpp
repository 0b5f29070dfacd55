#include "sched/balancing/balancer.hpp"
#include "vm/assert.hpp"

namespace joist {

Balancer::Balancer(std::span<RunQueue> queues, std::span<const Activity> activities,
                   std::size_t online, Instant now)
    : queues_(queues),
      activities_(activities),
      online_(online),
      last_check_(now),
      readings_(queues.size()),
      loads_(queues.size()) {
    plan_for(online);
}

SchedulerPaths Balancer::paths_of(std::size_t scheduler) {
    const std::lock_guard lock(mutex_);
    return plan_[scheduler];
}

PlanView Balancer::view() {
    const std::lock_guard lock(mutex_);
    PlanView shown{version(), online(), active()};
    for (std::size_t priority = 0; priority < priority_count; ++priority)
        shown.priorities[priority] = view_of(loads_, plan_, static_cast<Priority>(priority));
    return shown;
}

bool Balancer::check(std::size_t seen_version, Instant now) {
    const std::lock_guard lock(mutex_);
    if (version() != seen_version || now <= last_check_) return false;
    const std::chrono::duration<double> period = now - std::exchange(last_check_, now);
    for (std::size_t i = 0; i < loads_.size(); ++i) {
        const Duration busy = activities_[i].busy.until(now);
        loads_[i].busy = (busy - std::exchange(readings_[i].busy, busy)) / period;
        for (std::size_t priority = 0; priority < priority_count; ++priority) {
            const std::size_t runs = activities_[i].runs[priority].get();
            loads_[i].runs[priority] = runs - std::exchange(readings_[i].runs[priority], runs);
            loads_[i].longest[priority] = queues_[i].locked([priority](PriorityQueues& queues) {
                return queues.take_longest(static_cast<Priority>(priority));
            });
        }
    }
    plan_for(schedulers_needed(loads_, online()));
    return true;
}

std::size_t Balancer::set_online(std::size_t count) {
    const std::lock_guard lock(mutex_);
    const std::size_t previous = online_.exchange(count);
    plan_for(count);
    return previous;
}

void Balancer::activate(std::size_t count) {
    const std::lock_guard lock(mutex_);
    if (count > active() && count <= online()) plan_for(count);
}

void Balancer::plan_for(std::size_t active) {
    JOIST_ASSERT(active != 0 && active <= online() && online() <= queues_.size());
    plan_ = plan_migration(loads_, active);
    active_.store(active);
    version_.fetch_add(1);
}

}  // namespace joist
