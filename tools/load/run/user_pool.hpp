// The users of one load, and whose turn it is. Any scheduler may use it.
//
// Users pull their turns; the conductor only calls idle ones, and adds new ones, while there are
// turns to take. Arrivals that wait are not stored, since their times follow from their numbers.
#pragma once

#include "tools/load/metrics/metrics.hpp"
#include "tools/load/plan/plan.hpp"
#include "tools/load/run/user.hpp"
#include "vm/spin_lock.hpp"

namespace joist::load {

class UserPool {
public:
    struct Turn {
        std::uint64_t iteration;  // among those of all shards
        const Scenario* scenario;
        Duration wait;                     // since it was due
        std::optional<Duration> lateness;  // the part of that which no cap on users explains
    };

    // What the conductor is to do.
    struct Call {
        std::vector<Pid> idle_users;
        std::vector<std::shared_ptr<User>> new_users;
        std::uint64_t dropped = 0;
        std::uint64_t working = 0;
        Duration next_time{};
        bool is_over = false;
    };

    // Times are from the start of the run.
    UserPool(const Load& load, Shard shard);

    const Load& load() const { return load_; }

    Duration end() const { return end_; }

    // Empty if the user is to wait until it is called. `dropped` is added to.
    std::optional<Turn> next_turn(User& user, Duration now, std::uint64_t& dropped);
    void conduct(Duration now, Call& call);

    // Whether iterations that have begun may still make requests.
    bool is_open_at(Duration time) const { return time < closing_.load(std::memory_order_relaxed); }
    // Between iterations. Nobody waits for a turn that will not come.
    Duration time_to_think(Duration now);
    // The user will take no more turns.
    void retire(User& user);
    void move_to(User& user, Pid pid);
    std::uint64_t working();

private:
    Duration due_time(std::uint64_t turn) const;
    std::uint64_t due_by(Duration time) const;
    std::uint64_t drop_stale(Duration now);
    const Scenario& scenario_of(std::uint64_t iteration) const;
    bool is_exhausted(Duration now) const;
    void leave_state(User& user, User::State next);

    const Load& load_;
    const Shard shard_;
    const Duration end_;
    const std::uint64_t most_users_;
    std::uint64_t turns_;  // in all
    std::uint64_t total_weight_ = 0;
    std::uint64_t stride_ = 1;
    std::atomic<Duration> closing_;

    SpinLock lock_;
    std::uint64_t next_turn_ = 0;
    std::uint64_t users_ = 0;
    std::uint64_t called_ = 0;
    std::uint64_t working_ = 0;
    std::uint64_t most_working_ = 0;  // since the conductor last looked
    std::uint64_t wanted_ = 0;        // in the closed model
    Duration capped_until_{};
    std::vector<User*> idle_;  // the latest is called first, so that few connections do the work
};

}  // namespace joist::load
