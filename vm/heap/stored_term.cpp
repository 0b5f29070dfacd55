#include "vm/heap/stored_term.hpp"

#include "vm/heap/copy_words.hpp"
#include "vm/term/effort.hpp"

namespace joist {
namespace {

// Passes each pointer within the block to `on_pointer`, and each handle to `on_handle`.
void scan(std::span<Term> block, auto on_pointer, auto on_handle) {
    for (Term* word = block.data(); word < block.data() + block.size(); ++word) {
        if (word->is_on_heap()) {
            on_pointer(*word);
        } else if (word->is_header() && !holds_terms(word->header_kind())) {
            if (word->header_kind() == Box::shared_handle) on_handle(Term::box_at(word));
            word += word->header_size();
        }
    }
}

}  // namespace

// The root comes first in its block.
Term FlatTerm::copy_to(Arena& arena) const {
    if (!term.is_on_heap()) return term;
    effort::expect(words);
    Term* const to = arena.allocate(words);
    copy_words(term.words(), words, to);
    const std::uint64_t shift =
        std::bit_cast<std::uint64_t>(to) - std::bit_cast<std::uint64_t>(term.words());
    scan(
        {to, words}, [shift](Term& pointer) { pointer = Term::from_bits(pointer.bits() + shift); },
        [&arena](Term handle) {
            SharedHandle::of(handle)->bytes->retain();
            arena.track(SharedHandle::of(handle));
        });
    return Term::from_bits(term.bits() + shift);
}

void FlatTerm::seal() {
    if (!term.is_on_heap()) return;
    const auto mark = [](Term& pointer) {
        pointer = Term::from_bits(pointer.bits() | Term::literal_bit);
    };
    scan({term.words(), words}, mark, [](Term) {});
    mark(term);
}

StoredTerm::StoredTerm(Copier& copier, Term term) : flat_{term} {
    if (!term.is_on_heap()) return;
    const std::size_t words = copier.measure({&term, 1});
    block_ = std::make_unique_for_overwrite<Term[]>(words);
    flat_ = FlatTerm::write(copier, term, words, block_.get());
}

Term copy_term(Arena& arena, Copier& copier, Term term) {
    if (!term.is_on_heap()) return term;
    const std::size_t words = copier.measure({&term, 1});
    Term* to = nullptr;
    try {
        to = arena.allocate(words);
    } catch (...) {
        copier.forget();
        throw;
    }
    const FlatTerm copy = FlatTerm::write(copier, term, words, to);
    for (SharedHandle* handle = copy.handles; handle != nullptr;) {
        arena.track(std::exchange(handle, handle->next));
    }
    return copy.term;
}

}  // namespace joist
