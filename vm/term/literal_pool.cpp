#include "vm/term/literal_pool.hpp"

#include <algorithm>

namespace joist {

void LiteralPool::refill(std::size_t words) {
    constexpr std::size_t first_block_words = 128;
    constexpr std::size_t most_doublings = 8;
    const std::size_t size =
        std::max(words, first_block_words << std::min(blocks_.size(), most_doublings));
    blocks_.push_back({std::make_unique_for_overwrite<Term[]>(size), size});
    top_ = blocks_.back().words.get();
    limit_ = top_ + size;
}

std::vector<std::span<const Term>> LiteralPool::blocks() const {
    std::vector<std::span<const Term>> spans;
    for (const Block& block : blocks_) spans.emplace_back(block.words.get(), block.size);
    return spans;
}

std::size_t LiteralPool::bytes() const {
    std::size_t total = 0;
    for (const Block& block : blocks_) total += block.size * sizeof(Term);
    for (const SharedHandle* handle = handles_; handle != nullptr; handle = handle->next)
        total += handle->bytes->capacity;
    return total;
}

Term LiteralPool::seal(Term term) {
    if (!term.is_on_heap()) return term;
    // Each slot is marked once, so shared parts cost one visit for each pointer to them.
    std::vector<Term> pending;
    const auto mark = [&pending](Term& slot) {
        if (!slot.is_on_heap()) return;
        pending.push_back(slot);
        slot = Term::from_bits(slot.bits() | Term::literal_bit);
    };
    mark(term);
    while (!pending.empty()) {
        const Term next = pending.back();
        pending.pop_back();
        if (next.is_cons()) {
            mark(next.words()[0]);
            mark(next.words()[1]);
        } else if (holds_terms(next.kind())) {
            if (next.kind() == Box::external_fun) external_funs_.push_back(next);
            for (Term& field : next.fields()) mark(field);
        }
    }
    return term;
}

}  // namespace joist
