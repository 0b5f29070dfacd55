// A major collection that needs almost no memory of its own, for when there is no room for the
// second heap that an Evacuator fills. It is several times slower. Only the thread that has the
// process may use it.
//
// It first marks each live word in a bitmap beside the heap. The new place of a word then follows
// from how many marked words have a lower address, so the old heap need not be read to find it.
// The words are therefore moved in the order of their addresses, and the pages behind them go back
// to the system at once. The bitmaps take 4% of the heap's size.
//
// The calls come in this order: root() for each root, finish_marking(), sweep() for each chain of
// handles, root() for each root again, and move().
#pragma once

#include <array>
#include <map>
#include <span>
#include <vector>

#include "vm/term/shared_bytes.hpp"
#include "vm/term/term.hpp"

namespace joist {

class Compactor {
public:
    // The first time it marks what the root leads to, and the second time it updates the root.
    void root(Term& slot) {
        if (!slot.is_on_heap()) return;
        if (target_ == nullptr) return mark_from(slot);
        slot = moved(slot);
    }

    // Gives the number of live words.
    std::size_t finish_marking();
    void aim_at(Term* target) { target_ = target; }

    // Adds the live handles of `chain`, at their new places, to `survivors`, and releases the
    // others. Gives the bytes that the survivors hold.
    std::size_t sweep(SharedHandle* chain, SharedHandle*& survivors);

    // The contents of the `spent` blocks are lost, since their pages are given back.
    void move(std::vector<std::span<Term>> spent);

private:
    static constexpr std::size_t region_words = 8192;
    static constexpr std::size_t most_pending = std::size_t{1} << 14;

    using Bitmap = std::array<std::uint64_t, region_words / 64>;

    // An aligned stretch of memory that has live words. Words are numbered by their addresses.
    struct Region {
        Bitmap live{};
        // The first words of marked terms whose fields are yet to be read, and which did not fit
        // `pending_`.
        Bitmap deferred{};
        bool has_deferred = false;
        // How many live words come before the region, and before each word of `live` within it.
        std::size_t live_before = 0;
        std::array<std::uint16_t, region_words / 64> live_before_group{};
    };

    Region& region_of(std::size_t word);
    bool is_live(const Term* word);
    void mark(Term term);
    void mark_from(Term root);
    void mark_pending();
    Term* new_place(const Term* word);
    Term moved(Term term);

    std::map<std::size_t, Region> regions_;  // by number
    std::array<std::pair<std::size_t, Region*>, 1024> recent_regions_{};
    std::vector<const Term*> pending_;
    std::vector<std::size_t> regions_with_deferred_;
    Term* target_ = nullptr;
};

}  // namespace joist
