// Probabilistic concurrency testing, after Burckhardt, Kothari, Musuvathi and Nagarakatte (ASPLOS
// 2010). Each process gets a random rank, and of those that can run only the highest does, for one
// operation. At d - 1 random steps out of k, the one that ran drops to the bottom. With n
// processes, a bug that needs d orderings is then found with odds of at least 1 in n * k^(d - 1).
//
// Neither d nor k is known, so the seed picks them. The clock has a rank too, so that a timer or a
// packet that is nearly due can overtake a process.
#include <set>

#include "ports/simulation/strategy.hpp"
#include "sched/scheduler.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

constexpr std::uint64_t deepest_bug = 3;
constexpr std::uint64_t fewest_steps = 16;
constexpr std::uint64_t step_doublings = 8;
// Past k steps, ranks drop this often too, so that a process that polls cannot starve the rest.
constexpr std::uint64_t steps_between_fair_drops = 64;

class PctStrategy final : public Strategy {
public:
    explicit PctStrategy(World& world)
        : world_(world),
          steps_expected_(fewest_steps << world.chance.below(step_doublings)),
          clock_rank_(new_rank()) {
        for (std::uint64_t drops = world.chance.below(deepest_bug); drops > 0; --drops)
            drop_steps_.insert(1 + world.chance.below(steps_expected_));
    }

    bool holds(Scheduler& scheduler, Process& process) override {
        if (process.pid == chosen_) {
            chosen_ = Pid::nobody();
            return false;
        }
        const auto [entry, is_new] = ranks_.try_emplace(process.pid);
        if (is_new) entry->second = new_rank();
        // Only on one scheduler does a higher priority keep the lower ones from running.
        const Priority priority = scheduler.runtime().balancer().online() == 1
                                      ? std::min(process.priority, Priority::normal)
                                      : Priority::normal;
        held_.emplace(std::pair(priority, entry->second), Held{&scheduler, &process});
        return true;
    }

    void stop_holding(Scheduler& scheduler, const Process& process) override {
        const auto found = std::ranges::find_if(held_, [&](const auto& entry) {
            return entry.second.scheduler == &scheduler && entry.second.process == &process;
        });
        if (found != held_.end()) scheduler.take_back(*held_.extract(found).mapped().process);
    }

    bool switches() override { return true; }

    void end_slice(Pid pid, Slice::End end, bool has_switched) override {
        ++steps_;
        if (end == Slice::End::exited) return static_cast<void>(ranks_.erase(pid));
        const bool is_busy = end == Slice::End::yielded && !has_switched;
        if (is_busy || drop_steps_.contains(steps_) ||
            (steps_ > steps_expected_ && steps_ % steps_between_fair_drops == 0))
            ranks_[pid] = ++lowest_rank_;
    }

    bool release(Instant next_event) override {
        if (held_.empty()) {
            waiting_since_.reset();
            return false;
        }
        if (!waiting_since_) waiting_since_ = world_.now;
        if (clock_rank_ < held_.begin()->first.second &&
            next_event <= *waiting_since_ + longest_hold)
            return false;
        const Held first = held_.extract(held_.begin()).mapped();
        JOIST_CHECK(ranks_.contains(first.process->pid));
        chosen_ = first.process->pid;
        first.scheduler->take_back(*first.process);
        return true;
    }

    void each_held(const std::function<void(const Process&)>& visit) const override {
        for (const auto& [rank, held] : held_) visit(*held.process);
    }

private:
    // A smaller number is a higher rank.
    using Rank = std::uint64_t;
    static constexpr Rank first_ranks = Rank{1} << 48;

    struct Held {
        Scheduler* scheduler;
        Process* process;
    };

    Rank new_rank() { return world_.chance.below(first_ranks); }

    World& world_;
    const std::uint64_t steps_expected_;
    const Rank clock_rank_;
    Rank lowest_rank_ = first_ranks;
    std::uint64_t steps_ = 0;
    std::set<std::uint64_t> drop_steps_;
    std::map<Pid, Rank> ranks_;
    std::multimap<std::pair<Priority, Rank>, Held> held_;
    Pid chosen_ = Pid::nobody();
    std::optional<Instant> waiting_since_;
};

}  // namespace

std::unique_ptr<Strategy> make_pct_strategy(World& world) {
    return std::make_unique<PctStrategy>(world);
}

}  // namespace joist
