#include "tools/load/run/user_pool.hpp"

#include <cmath>
#include <numeric>

namespace joist::load {
namespace {

using namespace std::chrono_literals;

// No more users than this are on their way to a turn at once. A generator that is behind thus shows
// it in late arrivals, and does not bury itself under new connections.
constexpr std::uint64_t most_called = 64;
constexpr Duration time_between_calls = 200us;
constexpr Duration longest_rest = 10ms;
constexpr Duration never = std::chrono::years(100);

}  // namespace

UserPool::UserPool(const Load& load, Shard shard)
    : load_(load),
      shard_(shard),
      end_(load.duration.value_or(never)),
      most_users_(shard.share_of(load.most_users)),
      turns_(shard.share_of(load.iterations.value_or(most_iterations))),
      closing_(end_ + load.grace) {
    if (load.is_open && load.duration)
        turns_ = std::min(turns_, shard.share_of(load.profile.arrivals_before(end_)));
    for (const Scenario& scenario : load.scenarios) total_weight_ += scenario.weight;
    // Steps of the golden ratio mix the scenarios well, and being coprime keeps the shares exact.
    stride_ = static_cast<std::uint64_t>(static_cast<double>(total_weight_) * 0.618);
    while (std::gcd(stride_, total_weight_) != 1) ++stride_;
}

const Scenario& UserPool::scenario_of(std::uint64_t iteration) const {
    if (load_.scenarios.size() == 1) return load_.scenarios.front();
    std::uint64_t place = iteration % total_weight_ * stride_ % total_weight_;
    for (const Scenario& scenario : load_.scenarios) {
        if (place < scenario.weight) return scenario;
        place -= scenario.weight;
    }
    return load_.scenarios.back();
}

Duration UserPool::due_time(std::uint64_t turn) const {
    return std::chrono::ceil<Duration>(
        std::min<Seconds>(load_.profile.time_of(shard_.among_all(turn)), never));
}

std::uint64_t UserPool::due_by(Duration time) const {
    return std::min(shard_.share_of(load_.profile.arrivals_by(time)), turns_);
}

std::uint64_t UserPool::drop_stale(Duration now) {
    const std::uint64_t first_fresh = std::max(due_by(now - load_.timeout), next_turn_);
    return first_fresh - std::exchange(next_turn_, first_fresh);
}

bool UserPool::is_exhausted(Duration now) const {
    return next_turn_ >= turns_ || (!load_.is_open && now >= end_);
}

void UserPool::leave_state(User& user, User::State next) {
    if (user.state == User::State::called) --called_;
    if (user.state == User::State::working) --working_;
    user.state = next;
}

std::optional<UserPool::Turn> UserPool::next_turn(User& user, Duration now,
                                                  std::uint64_t& dropped) {
    const std::lock_guard lock(lock_);
    if (user.state == User::State::idle || user.state == User::State::stopped) return std::nullopt;
    if (working_ == most_users_) capped_until_ = now;
    leave_state(user, User::State::idle);
    if (load_.is_open) dropped += drop_stale(now);
    if (is_exhausted(now) || (load_.is_open ? next_turn_ >= due_by(now) : working_ >= wanted_)) {
        idle_.push_back(&user);
        return std::nullopt;
    }
    user.state = User::State::working;
    most_working_ = std::max(most_working_, ++working_);
    // Each shard keeps the weights by itself.
    Turn turn{shard_.among_all(next_turn_), &scenario_of(next_turn_ + shard_.index), 0s, {}};
    if (load_.is_open) {
        const Duration due = std::min(due_time(next_turn_), now);
        turn.wait = now - due;
        turn.lateness = now - std::max(due, capped_until_);
        if (now > end_) closing_ = now + load_.grace;
    }
    ++next_turn_;
    return turn;
}

void UserPool::conduct(Duration now, Call& call) {
    const std::lock_guard lock(lock_);
    std::uint64_t needed = 0;
    call.next_time = now + longest_rest;
    if (load_.is_open) {
        call.dropped = drop_stale(now);
        const std::uint64_t due = std::max(due_by(now), next_turn_);
        needed = due - next_turn_;
        if (due < turns_) call.next_time = std::min(call.next_time, due_time(due));
    } else if (!is_exhausted(now)) {
        wanted_ = shard_.share_of(
            static_cast<std::uint64_t>(std::ceil(load_.profile.level_at(now) - 1e-9)));
        needed = std::min(wanted_ - std::min(wanted_, working_), turns_ - next_turn_);
    }
    for (; called_ < std::min(needed, most_called) && (!idle_.empty() || users_ < most_users_);
         ++called_) {
        if (idle_.empty()) {
            User& user = *call.new_users.emplace_back(std::make_shared<User>());
            user.pool = this;
            user.takes_turns = true;
            user.number = shard_.among_all(users_++) + 1;
            continue;
        }
        idle_.back()->state = User::State::called;
        call.idle_users.push_back(idle_.back()->pid);
        idle_.pop_back();
    }
    if (called_ == most_called) call.next_time = std::min(call.next_time, now + time_between_calls);
    call.working = std::exchange(most_working_, working_);
    // An open load lasts its time even if the last arrival comes sooner, or the rate would be off.
    const bool has_time_left =
        load_.is_open && now < end_ &&
        next_turn_ < shard_.share_of(load_.iterations.value_or(most_iterations));
    call.is_over = is_exhausted(now) && !has_time_left &&
                   (working_ + called_ == 0 || !is_open_at(now - longest_rest));
}

Duration UserPool::time_to_think(Duration now) {
    const std::lock_guard lock(lock_);
    return is_exhausted(now) ? 0s : std::min(load_.think, std::max<Duration>(end_ - now, 0s));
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
