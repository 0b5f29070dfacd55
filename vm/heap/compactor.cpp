#include "vm/heap/compactor.hpp"

#include <algorithm>

#include "vm/assert.hpp"
#include "vm/heap/pages.hpp"

namespace joist {
namespace {

std::size_t word_number(const Term* word) {
    return std::bit_cast<std::size_t>(word) / sizeof(Term);
}

Term* word_numbered(std::size_t number) { return std::bit_cast<Term*>(number * sizeof(Term)); }

// Calls `visit` with the word that each set bit stands for, lowest first.
void each_word_in(std::span<const std::uint64_t> bitmap, std::size_t first_number, auto visit) {
    for (std::size_t group = 0; group < bitmap.size(); ++group) {
        for (std::uint64_t bits = bitmap[group]; bits != 0; bits &= bits - 1)
            visit(word_numbered(first_number + 64 * group + std::countr_zero(bits)));
    }
}

}  // namespace

Compactor::Region& Compactor::region_of(std::size_t word) {
    const std::size_t number = word / region_words;
    auto& [recent_number, region] = recent_regions_[number % recent_regions_.size()];
    if (recent_number != number) {
        recent_number = number;
        region = &regions_[number];
    }
    return *region;
}

bool Compactor::is_live(const Term* word) {
    const std::size_t number = word_number(word);
    return (region_of(number).live[number % region_words / 64] >> number % 64 & 1) != 0;
}

void Compactor::mark(Term term) {
    if (!term.is_on_heap() || is_live(term.words())) return;
    const std::size_t first = word_number(term.words());
    const std::size_t end = first + (term.is_cons() ? 2 : term.fields().size() + 1);
    for (std::size_t number = first; number < end;) {
        const std::size_t count = std::min(end - number, 64 - number % 64);
        region_of(number).live[number % region_words / 64] |=
            ~std::uint64_t{0} >> (64 - count) << number % 64;
        number += count;
    }
    if (term.is_box() && !holds_terms(term.kind())) return;
    if (pending_.size() < most_pending) return pending_.push_back(term.words());
    Region& region = region_of(first);
    region.deferred[first % region_words / 64] |= std::uint64_t{1} << first % 64;
    if (!std::exchange(region.has_deferred, true))
        regions_with_deferred_.push_back(first / region_words);
}

// The head of a cons cell is never a header, which tells it from a box. A list's head is marked
// last, and so read first, which keeps a long list from filling `pending_`.
void Compactor::mark_pending() {
    while (!pending_.empty()) {
        const Term* words = pending_.back();
        pending_.pop_back();
        if (words->is_header()) {
            for (const Term field : Term::box_at(words).fields()) mark(field);
        } else {
            mark(words[1]);
            mark(words[0]);
        }
    }
}

void Compactor::mark_from(Term root) {
    mark(root);
    mark_pending();
}

std::size_t Compactor::finish_marking() {
    while (!regions_with_deferred_.empty()) {
        const std::size_t first = regions_with_deferred_.back() * region_words;
        regions_with_deferred_.pop_back();
        Region& region = region_of(first);
        region.has_deferred = false;
        each_word_in(std::exchange(region.deferred, {}), first, [this](const Term* words) {
            pending_.push_back(words);
            mark_pending();
        });
    }
    std::size_t live = 0;
    for (auto& [number, region] : regions_) {
        region.live_before = live;
        for (std::size_t group = 0; group < region.live.size(); ++group) {
            region.live_before_group[group] = static_cast<std::uint16_t>(live - region.live_before);
            live += static_cast<std::size_t>(std::popcount(region.live[group]));
        }
    }
    return live;
}

Term* Compactor::new_place(const Term* word) {
    JOIST_ASSERT(is_live(word));
    const std::size_t number = word_number(word);
    const Region& region = region_of(number);
    const std::size_t group = number % region_words / 64;
    const std::uint64_t lower = region.live[group] & ((std::uint64_t{1} << number % 64) - 1);
    return target_ + region.live_before + region.live_before_group[group] + std::popcount(lower);
}

Term Compactor::moved(Term term) {
    const Term* place = new_place(term.words());
    return term.is_cons() ? Term::cons_at(place) : Term::box_at(place);
}

// The new chain is written into the old handles, and so is moved with them.
std::size_t Compactor::sweep(SharedHandle* chain, SharedHandle*& survivors) {
    std::size_t bytes = 0;
    while (chain != nullptr) {
        SharedHandle* handle = std::exchange(chain, chain->next);
        if (!is_live(&handle->header)) {
            handle->bytes->release();
            continue;
        }
        handle->next = survivors;
        survivors = SharedHandle::of(Term::box_at(new_place(&handle->header)));
        bytes += handle->bytes->capacity;
    }
    return bytes;
}

void Compactor::move(std::vector<std::span<Term>> spent) {
    std::ranges::sort(spent, {}, &std::span<Term>::data);
    auto block = spent.begin();
    Term* to = target_;
    std::size_t raw_words_left = 0;
    for (const auto& [number, region] : regions_) {
        each_word_in(region.live, number * region_words, [&](const Term* from) {
            Term word = *from;
            if (raw_words_left != 0) {
                --raw_words_left;
            } else if (word.is_on_heap()) {
                word = moved(word);
            } else if (word.is_header() && !holds_terms(word.header_kind())) {
                raw_words_left = word.header_size();
            }
            *to++ = word;
        });
        Term* const start = word_numbered(number * region_words);
        Term* const end = start + region_words;
        while (block != spent.end() && std::to_address(block->end()) < end) ++block;
        if (block != spent.end() && block->data() <= start)
            discard_pages(start, region_words * sizeof(Term));
    }
}

}  // namespace joist
