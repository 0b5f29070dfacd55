// The users of one load, and whose turn it is. Any scheduler may use it.
// A turn is the right to run one iteration, and each user asks for its own next turn. The
// conductor, which is the test's main process, only wakes idle users and adds new ones while there
// are turns that nobody has taken. Arrivals that wait are not stored, since their times follow from
// their numbers.
#pragma once

#include "tools/load/metrics/metrics.hpp"
#include "tools/load/plan/load_plan.hpp"
#include "tools/load/run/user.hpp"
#include "vm/spin_lock.hpp"

namespace joist::load {

class UserPool {
public:
    struct Turn {
        std::uint64_t iteration;  // among those of all shards
        const Scenario* scenario;
        Duration wait;  // since it was due
                        // The part of the wait that is not due to the cap on users.
        std::optional<Duration> lateness;
    };

    // What the conductor is to do.
    struct Actions {
        std::vector<Pid> idle_users;
        std::vector<std::shared_ptr<User>> new_users;
        std::uint64_t dropped = 0;
        std::uint64_t working = 0;
        Duration next_time{};
        bool is_over = false;
    };

    // Times are from the start of the run.
    UserPool(const Workload& workload, Shard shard);

    const Workload& workload() const { return workload_; }

    Duration end() const { return end_.load(std::memory_order_relaxed); }
    // Ends the load now, with no grace.
    void stop(Duration now);

    // Empty if the user is to wait until the conductor wakes it. Adds to `dropped` the arrivals
    // that have waited too long.
    std::optional<Turn> next_turn(User& user, Duration now, std::uint64_t& dropped);
    // For the conductor.
    void conduct(Duration now, Actions& actions);

    // Whether iterations that have begun may still make requests.
    bool is_open_at(Duration time) const { return time < closing_.load(std::memory_order_relaxed); }
    // How long a user pauses between iterations. It is cut short so that no user waits for a turn
    // that will not come.
    Duration time_to_think(Duration now, Duration pause);
    // The user will take no more turns.
    void retire(User& user);
    // The user has a new process.
    void move_to(User& user, Pid pid);
    std::uint64_t working();

private:
    Duration due_time(std::uint64_t turn) const;
    std::uint64_t due_by(Duration time) const;
    std::uint64_t drop_stale(Duration now);
    const Scenario& scenario_of(std::uint64_t iteration) const;
    bool is_exhausted(Duration now) const;
    void leave_state(User& user, User::State next);

    const Workload& workload_;
    const Shard shard_;
    std::atomic<Duration> end_;
    const std::uint64_t most_users_;
    std::uint64_t turns_;  // how many this shard has in the whole run
    std::uint64_t total_weight_ = 0;
    std::uint64_t stride_ = 1;
    std::atomic<Duration> closing_;

    SpinLock lock_;
    std::uint64_t next_turn_ = 0;
    std::uint64_t users_ = 0;
    std::uint64_t starting_ = 0;  // woken or added, and yet to ask for a turn
    std::uint64_t working_ = 0;
    std::uint64_t most_working_ = 0;  // since the conductor last looked
    std::uint64_t wanted_ = 0;        // how many users the closed model asks for now
    Duration capped_until_{};
    std::vector<User*> idle_;  // the latest is woken first, so that few connections do the work
};

}  // namespace joist::load
