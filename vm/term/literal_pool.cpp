#include "vm/term/literal_pool.hpp"

#include <vector>

namespace joist {

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): only this pool's terms qualify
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
            for (Term& field : next.fields()) mark(field);
        }
    }
    return term;
}

}  // namespace joist
