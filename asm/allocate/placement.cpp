#include "asm/allocate/placement.hpp"
#include "vm/assert.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace joist::assembler {
namespace {

using isa::Operand;

class Placer {
public:
    Placer(std::vector<LiveRange>& ranges, const IrFunction& ir)
        : ranges_(ranges), preferences_(ranges.size()) {
        for (const Image::Instruction& instruction : ir.function.code) {
            if (instruction.opcode != isa::Opcode::move) continue;
            const Operand to = instruction.operands[0];
            const Operand from = instruction.operands[1];
            if (is_virtual(to) && from.is_register())
                preferences_[index_of(to)].push_back({from, false});
            if (is_virtual(from)) preferences_[index_of(from)].push_back({to, true});
        }
        for (const LiveRange& range : ranges) {
            if (!is_virtual(range.home)) occupy(range);
        }
    }

    void place_all() {
        std::vector<std::size_t> order;
        for (std::size_t i = 0; i < ranges_.size(); ++i) {
            if (is_virtual(ranges_[i].home)) order.push_back(i);
        }
        std::ranges::sort(order, {}, [&](std::size_t i) {
            return std::tuple(!ranges_[i].outlives_x, ranges_[i].intervals.front().first, i);
        });
        for (const std::size_t i : order) propagate_preferences(i);
        for (const std::size_t i : order) {
            if (!is_virtual(ranges_[i].home)) continue;
            take_lowest(ranges_[i]);
            for (const Preference& preference : preferences_[i]) {
                if (is_virtual(preference.partner))
                    propagate_preferences(index_of(preference.partner));
            }
        }
    }

private:
    // The other end of a move. If the two ends get the same register, the move can be dropped.
    struct Preference {
        Operand partner;
        bool is_destination;
    };
    using Occupied = std::map<std::uint32_t, std::uint32_t>;  // the last point, by the first

    static std::size_t index_of(Operand range) { return range.value - first_virtual; }

    Occupied& occupied(Operand home) {
        std::vector<Occupied>& bank = home.kind == Operand::Kind::x ? x_ : y_;
        if (home.value >= bank.size()) bank.resize(home.value + 1);
        return bank[home.value];
    }

    void occupy(const LiveRange& range) {
        for (const Interval& interval : range.intervals) {
            occupied(range.home).emplace(interval.first, interval.last);
        }
    }

    bool try_home(LiveRange& range, Operand home) {
        JOIST_ASSERT(is_virtual(range.home) && !range.intervals.empty());
        const Occupied& taken = occupied(home);
        for (const Interval& interval : range.intervals) {
            const auto after = taken.upper_bound(interval.last);
            if (after != taken.begin() && std::prev(after)->second >= interval.first) return false;
        }
        range.home = home;
        occupy(range);
        return true;
    }

    // A value that is only on its way to a Y slot may be made there, unless it is an argument,
    // which is better off where it arrived.
    bool try_preferences(std::size_t index) {
        LiveRange& range = ranges_[index];
        for (const Operand::Kind kind : {Operand::Kind::x, Operand::Kind::y}) {
            for (const auto& [partner, is_destination] : preferences_[index]) {
                const Operand home =
                    is_virtual(partner) ? ranges_[index_of(partner)].home : partner;
                const bool suits = kind == Operand::Kind::x ? !range.outlives_x
                                                            : range.outlives_x || is_destination;
                if (home.kind == kind && !is_virtual(home) && suits && try_home(range, home)) {
                    return true;
                }
            }
        }
        return false;
    }

    void propagate_preferences(std::size_t first) {
        for (std::vector pending{first}; !pending.empty();) {
            const std::size_t index = pending.back();
            pending.pop_back();
            if (!is_virtual(ranges_[index].home) || !try_preferences(index)) continue;
            for (const Preference& preference : preferences_[index]) {
                if (is_virtual(preference.partner)) pending.push_back(index_of(preference.partner));
            }
        }
    }

    void take_lowest(LiveRange& range) {
        for (std::size_t n = 0; !range.outlives_x && n < isa::x_registers; ++n) {
            if (try_home(range, Operand::x(n))) return;
        }
        for (std::size_t n = 0; n < isa::y_slots; ++n) {
            if (try_home(range, Operand::y(n))) return;
        }
        throw SourceError(
            range.span,
            fmt::format("too many values are needed at once here: there are {} X registers, "
                        "and {} Y slots for what lives across a call",
                        isa::x_registers, isa::y_slots));
    }

    std::vector<LiveRange>& ranges_;
    std::vector<std::vector<Preference>> preferences_;
    std::vector<Occupied> x_;
    std::vector<Occupied> y_;
};

}  // namespace

void place_live_ranges(std::vector<LiveRange>& ranges, const IrFunction& ir) {
    Placer(ranges, ir).place_all();
}

}  // namespace joist::assembler
