// Switches, slice lengths and holds at random. How often is itself drawn from the seed, since some
// races need many switches and others a long run without one.
#include "ports/simulation/strategy.hpp"
#include "sched/scheduler.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

class RandomStrategy final : public Strategy {
public:
    explicit RandomStrategy(World& world)
        : world_(world),
          switch_odds_(std::uint64_t{2} << 2 * world.chance.below(3)),
          hold_odds_(std::uint64_t{2} << 2 * world.chance.below(3)) {}

    // Holds grow rarer as a run goes on, or they would be most of a long one's time. With one
    // scheduler there are none, since no other process could run meanwhile.
    bool holds(Scheduler& scheduler, Process& process) override {
        constexpr std::uint64_t slices_to_halve = 16;
        const std::uint64_t odds = hold_odds_ + hold_odds_ * slices_++ / slices_to_halve;
        if (scheduler.runtime().balancer().online() == 1 || !world_.chance.one_in(odds))
            return false;
        JOIST_CHECK(std::ranges::count(held_, &process) == 0);
        held_.push_back(&process);
        const Duration delay(world_.chance.any_size(longest_hold / std::chrono::microseconds(1)) *
                             1000);
        world_.at(world_.now + delay, [this, &scheduler, &process] {
            std::erase(held_, &process);
            scheduler.take_back(process);
        });
        return true;
    }

    // Holds grow common again when there is something new to race against.
    void note_rival() override { slices_ = std::min(slices_, ++rivals_); }

    Reductions slice_length(Reductions usual) override {
        return world_.chance.one_in(2) ? usual
                                       : static_cast<Reductions>(world_.chance.any_size(
                                             static_cast<std::uint64_t>(usual)));
    }

    bool switches() override { return world_.chance.one_in(switch_odds_); }

    void each_held(const std::function<void(const Process&)>& visit) const override {
        for (const Process* process : held_) visit(*process);
    }

private:
    World& world_;
    const std::uint64_t switch_odds_;
    const std::uint64_t hold_odds_;
    std::uint64_t slices_ = 0;
    std::uint64_t rivals_ = 0;
    std::vector<const Process*> held_;
};

}  // namespace

std::unique_ptr<Strategy> make_random_strategy(World& world) {
    return std::make_unique<RandomStrategy>(world);
}

}  // namespace joist
