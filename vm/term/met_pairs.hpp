// Keeps the cost of comparing two terms in proportion to their size in memory, however often their
// parts are shared. It is local to one comparison.
//
// A comparison ends at the first difference, so a pair that it meets again was equal. Only one pair
// is noted for each stretch of work: that wastes at most a stretch for each pair that there is, and
// keeps the table small for terms that share nothing.
#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "vm/term/bits.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/hash.hpp"

namespace joist {

// How many parts a comparison may visit on the C++ stack, before it starts again with MetPairs.
constexpr int most_unchecked_parts = 4096;

class MetPairs {
public:
    // For two pointers. Comparisons by other rules must use another `rule`, which is 0 or 1.
    bool has_met(Term a, Term b, unsigned rule = 0) {
        const Pair pair{(a.bits() << 1) + rule, b.bits()};
        if (!slots_.empty() && slot_of(pair) == pair) return true;
        until_next_ -= a.is_cons() ? 2
                                   : static_cast<std::ptrdiff_t>(
                                         a.is_bitstring() ? bits::size_of(a) / 64 : a.arity()) +
                                         1;
        if (until_next_ < 0) [[unlikely]]
            add(pair);
        return false;
    }

private:
    using Pair = std::pair<std::uint64_t, std::uint64_t>;

    static constexpr std::ptrdiff_t first_stretch = 4096;
    static constexpr std::ptrdiff_t stretch = 256;

    Pair& slot_of(Pair pair) {
        for (std::uint64_t at = scramble(pair.first ^ std::rotl(pair.second, 32));; ++at) {
            Pair& slot = slots_[at & (slots_.size() - 1)];
            if (slot == pair || slot == Pair{}) return slot;
        }
    }

    [[gnu::noinline]] void add(Pair pair) {
        meter_.add(static_cast<std::size_t>(stretch - until_next_));
        if (4 * ++count_ > slots_.size()) {
            for (const Pair& old :
                 std::exchange(slots_, std::vector<Pair>(std::bit_ceil(8 * count_)))) {
                if (old != Pair{}) slot_of(old) = old;
            }
        }
        slot_of(pair) = pair;
        until_next_ = stretch;
    }

    std::vector<Pair> slots_;
    std::size_t count_ = 0;
    effort::Meter meter_;
    std::ptrdiff_t until_next_ = first_stretch;
};

}  // namespace joist
