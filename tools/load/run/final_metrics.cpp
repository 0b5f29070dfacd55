// The metrics that are known only once the schedulers have stopped: how long the run lasted, and
// what it left unfinished.
#include <algorithm>
#include <iterator>

#include "sched/scheduler.hpp"
#include "tools/load/run/load_test.hpp"
#include "vm/assert.hpp"

namespace joist::load {

// Whether its iteration had been idle for longer than the timeout when the grace ended. It may be
// waiting for a process that makes requests on its behalf, so what any such process does counts.
bool LoadTest::is_stuck(const User& user) const {
    if (user.state != User::State::working || user.scenario == nullptr) return false;
    const UserPool& pool = *user.pool;
    const Instant active_until = std::max(user.active_until, background_active_until_.load());
    return !pool.is_open_at(time_of(load_time())) &&
           pool.is_open_at(time_of(active_until) + pool.workload().timeout);
}

// Until now, `duration` is when the last request ended, and `sending` when the last one began.
void LoadTest::measure_run(Metrics& metrics) {
    const Duration elapsed = time_of(std::min(load_time(), stopped_.load()));
    // Users who wait for replies send no faster than those come, so a usual reply's time is part of
    // what their last requests took. Without it, ten users with one request each would have no
    // limit.
    const Histogram& service = metrics.total.service.successes();
    if (!std::ranges::all_of(plan_.workloads, &Workload::is_open) && !service.empty())
        metrics.sending = std::min(metrics.sending + service.percentile(50), metrics.duration);
    for (const UserPool& pool : pools_) {
        const Workload& workload = pool.workload();
        if (workload.duration && (elapsed >= *workload.duration || !workload.iterations)) {
            metrics.sending = std::max(metrics.sending, std::min(*workload.duration, elapsed));
        }
        // The last of so many arrivals has its share of the time too.
        if (workload.is_open && workload.iterations &&
            elapsed >= workload.profile.time_of(*workload.iterations - 1)) {
            const Seconds end =
                std::min<Seconds>(workload.profile.time_of(*workload.iterations), pool.end());
            metrics.sending = std::max(metrics.sending, std::chrono::round<Duration>(end));
        }
    }
    metrics.duration = std::max(metrics.duration, metrics.sending);
    if (metrics.in_flight != 0 || metrics.total.requests == 0)
        metrics.duration = std::max(metrics.duration, elapsed);
}

void LoadTest::collect_final(Metrics& metrics) {
    JOIST_ASSERT(runtime_.is_stopping());
    std::vector<std::shared_ptr<User>> users;
    for (const Pid pid : runtime_.processes().pids()) {
        if (std::shared_ptr<User> user = user_in(*runtime_.processes().find(pid)))
            users.push_back(std::move(user));
    }
    // This comes first, because the end of a group counts as activity.
    for (const std::shared_ptr<User>& user : users) {
        if (is_stuck(*user)) ++metrics.stuck;
    }
    for (const std::shared_ptr<User>& user : users)
        cut_groups_short(*runtime_.schedulers().front(), *user);
    collect(metrics);
    metrics.in_flight = static_cast<std::uint64_t>(open_steps());
    for (UserPool& pool : pools_) {
        metrics.cut_short += pool.working();
        for (const Scenario& scenario : pool.workload().scenarios)
            metrics.finished[scenario.label] += 0;
    }
    measure_run(metrics);
    // The conductor may have looked in on a second that the run had no part of.
    while (!metrics.seconds.empty() && metrics.seconds.rbegin()->second.requests == 0 &&
           metrics.seconds.rbegin()->second.dropped == 0 &&
           std::chrono::seconds(metrics.seconds.rbegin()->first) >= metrics.duration)
        metrics.seconds.erase(std::prev(metrics.seconds.end()));
}

}  // namespace joist::load
