#include "tools/load/run/user_pool.hpp"

#include <cmath>
#include <numeric>
#include "vm/assert.hpp"

namespace joist::load {
namespace {

using namespace std::chrono_literals;

// No more users than this are on their way to a turn at once. A generator that is behind thus shows
// it in late arrivals, and does not bury itself under new connections.
constexpr std::uint64_t most_starting = 64;
constexpr Duration time_between_starts = 200us;
constexpr Duration longest_rest = 10ms;
constexpr Duration never = std::chrono::years(100);

}  // namespace

UserPool::UserPool(const Workload& workload, Shard shard)
    : workload_(workload),
      shard_(shard),
      end_(workload.duration.value_or(never)),
      most_users_(shard.share_of(workload.most_users)),
      turns_(shard.share_of(workload.iterations.value_or(most_iterations))),
      closing_(end() + workload.grace) {
    if (workload.is_open && workload.duration)
        turns_ = std::min(turns_, shard.share_of(workload.profile.arrivals_before(end())));
    JOIST_ASSERT(!workload.scenarios.empty() && shard.index < shard.count);
    for (const Scenario& scenario : workload.scenarios) total_weight_ += scenario.weight;
    // Steps of the golden ratio mix the scenarios well, and being coprime keeps the shares exact.
    stride_ = static_cast<std::uint64_t>(static_cast<double>(total_weight_) * 0.618);
    while (std::gcd(stride_, total_weight_) != 1) ++stride_;
}

const Scenario& UserPool::scenario_of(std::uint64_t iteration) const {
    if (workload_.scenarios.size() == 1) return workload_.scenarios.front();
    std::uint64_t place = iteration % total_weight_ * stride_ % total_weight_;
    for (const Scenario& scenario : workload_.scenarios) {
        if (place < scenario.weight) return scenario;
        place -= scenario.weight;
    }
    return workload_.scenarios.back();
}

Duration UserPool::due_time(std::uint64_t turn) const {
    return std::chrono::ceil<Duration>(
        std::min<Seconds>(workload_.profile.time_of(shard_.among_all(turn)), never));
}

std::uint64_t UserPool::due_by(Duration time) const {
    return std::min(shard_.share_of(workload_.profile.arrivals_by(time)), turns_);
}

std::uint64_t UserPool::drop_stale(Duration now) {
    const std::uint64_t first_fresh = std::max(due_by(now - workload_.timeout), next_turn_);
    return first_fresh - std::exchange(next_turn_, first_fresh);
}

bool UserPool::is_exhausted(Duration now) const {
    return next_turn_ >= turns_ || (!workload_.is_open && now >= end());
}

void UserPool::leave_state(User& user, User::State next) {
    JOIST_ASSERT(user.pool == this);
    JOIST_ASSERT(user.state != User::State::starting || starting_ > 0);
    JOIST_ASSERT(user.state != User::State::working || working_ > 0);
    if (user.state == User::State::starting) --starting_;
    if (user.state == User::State::working) --working_;
    user.state = next;
}

std::optional<UserPool::Turn> UserPool::next_turn(User& user, Duration now,
                                                  std::uint64_t& dropped) {
    const std::lock_guard lock(lock_);
    if (user.state == User::State::idle || user.state == User::State::stopped) return std::nullopt;
    if (working_ == most_users_) capped_until_ = now;
    leave_state(user, User::State::idle);
    if (workload_.is_open) dropped += drop_stale(now);
    if (is_exhausted(now) ||
        (workload_.is_open ? next_turn_ >= due_by(now) : working_ >= wanted_)) {
        idle_.push_back(&user);
        return std::nullopt;
    }
    user.state = User::State::working;
    most_working_ = std::max(most_working_, ++working_);
    // Each shard keeps the weights by itself.
    Turn turn{shard_.among_all(next_turn_), &scenario_of(next_turn_ + shard_.index), 0s, {}};
    if (workload_.is_open) {
        const Duration due = std::min(due_time(next_turn_), now);
        turn.wait = now - due;
        turn.lateness = now - std::max(due, capped_until_);
        if (now > end()) closing_ = now + workload_.grace;
    }
    ++next_turn_;
    return turn;
}

void UserPool::conduct(Duration now, Actions& actions) {
    const std::lock_guard lock(lock_);
    JOIST_ASSERT(actions.idle_users.empty() && actions.new_users.empty());
    JOIST_ASSERT(idle_.size() + starting_ + working_ <= users_ && users_ <= most_users_);
    std::uint64_t needed = 0;
    actions.next_time = now + longest_rest;
    if (workload_.is_open) {
        actions.dropped = drop_stale(now);
        const std::uint64_t due = std::max(due_by(now), next_turn_);
        needed = due - next_turn_;
        if (due < turns_) actions.next_time = std::min(actions.next_time, due_time(due));
    } else if (!is_exhausted(now)) {
        wanted_ = shard_.share_of(
            static_cast<std::uint64_t>(std::ceil(workload_.profile.level_at(now) - 1e-9)));
        needed = std::min(wanted_ - std::min(wanted_, working_), turns_ - next_turn_);
    }
    for (; starting_ < std::min(needed, most_starting) && (!idle_.empty() || users_ < most_users_);
         ++starting_) {
        if (idle_.empty()) {
            User& user = *actions.new_users.emplace_back(std::make_shared<User>());
            user.pool = this;
            user.takes_turns = true;
            user.number = shard_.among_all(users_++) + 1;
            continue;
        }
        JOIST_ASSERT(idle_.back()->state == User::State::idle);
        idle_.back()->state = User::State::starting;
        actions.idle_users.push_back(idle_.back()->pid);
        idle_.pop_back();
    }
    if (starting_ == most_starting)
        actions.next_time = std::min(actions.next_time, now + time_between_starts);
    actions.working = std::exchange(most_working_, working_);
    // An open load lasts its time even if the last arrival comes sooner, or the rate would be off.
    const bool has_time_left =
        workload_.is_open && now < end() &&
        next_turn_ < shard_.share_of(workload_.iterations.value_or(most_iterations));
    actions.is_over = is_exhausted(now) && !has_time_left &&
                      (working_ + starting_ == 0 || !is_open_at(now - longest_rest));
}

Duration UserPool::time_to_think(Duration now, Duration pause) {
    const std::lock_guard lock(lock_);
    return is_exhausted(now) ? 0s : std::min(pause, std::max<Duration>(end() - now, 0s));
}

void UserPool::stop(Duration now) {
    const std::lock_guard lock(lock_);
    turns_ = std::min(turns_, next_turn_);
    end_ = std::min(end(), now);
    closing_ = std::min(closing_.load(), now);
}

void UserPool::retire(User& user) {
    const std::lock_guard lock(lock_);
    if (user.state == User::State::idle) std::erase(idle_, &user);
    leave_state(user, User::State::stopped);
}

void UserPool::move_to(User& user, Pid pid) {
    const std::lock_guard lock(lock_);
    user.pid = pid;
}

std::uint64_t UserPool::working() {
    const std::lock_guard lock(lock_);
    return working_;
}

}  // namespace joist::load
