#include "asm/allocate/placement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace joist::assembler {
namespace {

using isa::Operand;

class Placer {
public:
    Placer(std::vector<Web>& webs, const Draft& draft) : webs_(webs), wishes_(webs.size()) {
        for (const Image::Instruction& instruction : draft.function.code) {
            if (instruction.opcode != isa::Opcode::move) continue;
            const Operand to = instruction.operands[0];
            const Operand from = instruction.operands[1];
            if (is_virtual(to) && from.is_register())
                wishes_[index_of(to)].push_back({from, false});
            if (is_virtual(from)) wishes_[index_of(from)].push_back({to, true});
        }
        for (const Web& web : webs) {
            if (!is_virtual(web.home)) occupy(web);
        }
    }

    void place_all() {
        std::vector<std::size_t> order;
        for (std::size_t i = 0; i < webs_.size(); ++i) {
            if (is_virtual(webs_[i].home)) order.push_back(i);
        }
        std::ranges::sort(order, {}, [&](std::size_t i) {
            return std::tuple(!webs_[i].outlives_x, webs_[i].intervals.front().first, i);
        });
        for (const std::size_t i : order) grant_wishes(i);
        for (const std::size_t i : order) {
            if (!is_virtual(webs_[i].home)) continue;
            take_lowest(webs_[i]);
            for (const Wish& wish : wishes_[i]) {
                if (is_virtual(wish.partner)) grant_wishes(index_of(wish.partner));
            }
        }
    }

private:
    // The other end of a move.
    struct Wish {
        Operand partner;
        bool is_destination;
    };
    using Occupied = std::map<std::uint32_t, std::uint32_t>;  // the last point, by the first

    static std::size_t index_of(Operand web) { return web.value - first_virtual; }

    Occupied& occupied(Operand home) {
        std::vector<Occupied>& bank = home.kind == Operand::Kind::x ? x_ : y_;
        if (home.value >= bank.size()) bank.resize(home.value + 1);
        return bank[home.value];
    }

    void occupy(const Web& web) {
        for (const Interval& interval : web.intervals) {
            occupied(web.home).emplace(interval.first, interval.last);
        }
    }

    bool try_home(Web& web, Operand home) {
        const Occupied& taken = occupied(home);
        for (const Interval& interval : web.intervals) {
            const auto after = taken.upper_bound(interval.last);
            if (after != taken.begin() && std::prev(after)->second >= interval.first) return false;
        }
        web.home = home;
        occupy(web);
        return true;
    }

    // A value that is only on its way to a Y slot may be made there, unless it is an argument,
    // which is better off where it arrived.
    bool grant_wish(std::size_t index) {
        Web& web = webs_[index];
        for (const Operand::Kind kind : {Operand::Kind::x, Operand::Kind::y}) {
            for (const auto& [partner, is_destination] : wishes_[index]) {
                const Operand home = is_virtual(partner) ? webs_[index_of(partner)].home : partner;
                const bool suits =
                    kind == Operand::Kind::x ? !web.outlives_x : web.outlives_x || is_destination;
                if (home.kind == kind && !is_virtual(home) && suits && try_home(web, home)) {
                    return true;
                }
            }
        }
        return false;
    }

    void grant_wishes(std::size_t first) {
        for (std::vector pending{first}; !pending.empty();) {
            const std::size_t index = pending.back();
            pending.pop_back();
            if (!is_virtual(webs_[index].home) || !grant_wish(index)) continue;
            for (const Wish& wish : wishes_[index]) {
                if (is_virtual(wish.partner)) pending.push_back(index_of(wish.partner));
            }
        }
    }

    void take_lowest(Web& web) {
        for (std::size_t n = 0; !web.outlives_x && n < isa::x_registers; ++n) {
            if (try_home(web, Operand::x(n))) return;
        }
        for (std::size_t n = 0; n < isa::y_slots; ++n) {
            if (try_home(web, Operand::y(n))) return;
        }
        throw Slip(web.span,
                   fmt::format("too many values are needed at once here: there are {} X registers, "
                               "and {} Y slots for what lives across a call",
                               isa::x_registers, isa::y_slots));
    }

    std::vector<Web>& webs_;
    std::vector<std::vector<Wish>> wishes_;
    std::vector<Occupied> x_;
    std::vector<Occupied> y_;
};

}  // namespace

void place_webs(std::vector<Web>& webs, const Draft& draft) { Placer(webs, draft).place_all(); }

}  // namespace joist::assembler
