#include "vm/heap/stored_term.hpp"

#include <algorithm>
#include <limits>

#include "vm/heap/address_map.hpp"
#include "vm/heap/term_parts.hpp"
#include "vm/term/copy_words.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/identity.hpp"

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

void each_lambda_in(std::span<Term> block, auto visit) {
    scan_parts(
        block, [](Term) {},
        [&visit](Term box) {
            if (box.kind() == Box::closure) visit(lambda_of(box));
        });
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

// It delegates so that the destructor runs if it throws.
StoredTerm::StoredTerm(Copier& copier, Term term) : StoredTerm() {
    flat_.term = term;
    if (term.is_immediate()) return;
    if (term.is_on_heap()) {
        const std::size_t words = copier.measure({&term, 1});
        try {
            block_ = std::make_unique_for_overwrite<Term[]>(words);
        } catch (...) {
            copier.forget();
            throw;
        }
        flat_ = FlatTerm::write(copier, term, words, block_.get());
    }
    absorb_literals();
    each_lambda_in({block_.get(), flat_.words}, [this](const Lambda& lambda) {
        ++lambda.holders;
        has_closures_ = true;
    });
}

StoredTerm::~StoredTerm() {
    if (has_closures_)
        each_lambda_in({block_.get(), flat_.words}, [](const Lambda& lambda) { --lambda.holders; });
    release_handles(flat_.handles);
}

// Moves to a larger block, which has a copy of each literal part behind the parts that it had.
void StoredTerm::absorb_literals() {
    std::vector<Term> parts;
    AddressMap<std::uint32_t> ends;  // of each part's copy, in the new block
    std::size_t words = flat_.words;
    effort::Meter meter;
    const auto reach = [&](Term term) {
        if (!is_literal(term) || ends[term.words()] != 0) return;
        meter.add(words_of_part(term).size());
        words += words_of_part(term).size();
        if (words > std::numeric_limits<std::uint32_t>::max()) throw std::bad_alloc();
        ends[term.words()] = static_cast<std::uint32_t>(words);
        parts.push_back(term);
    };
    reach(flat_.term);
    scan_parts({block_.get(), flat_.words}, reach, [](Term) {});
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked
    for (std::size_t i = 0; i < parts.size(); ++i) {
        for (const Term term : terms_in_part(parts[i])) reach(term);
    }
    if (parts.empty()) return;

    auto block = std::make_unique_for_overwrite<Term[]>(words);
    Term* top = std::copy_n(block_.get(), flat_.words, block.get());
    for (const Term part : parts) top = std::ranges::copy(words_of_part(part), top).out;
    const auto redirect = [&](Term& pointer) {
        const Term* copy = pointer.is_on_heap() ? block.get() + (pointer.words() - block_.get())
                                                : block.get() + ends[pointer.words()] -
                                                      words_of_part(pointer).size();
        pointer = pointer.is_cons() ? Term::cons_at(copy) : Term::box_at(copy);
    };
    SharedHandle* handles = nullptr;
    redirect(flat_.term);
    scan_parts({block.get(), words}, redirect, [&handles](Term box) {
        if (box.kind() != Box::shared_handle) return;
        SharedHandle::of(box)->bytes->retain();
        SharedHandle::of(box)->next = std::exchange(handles, SharedHandle::of(box));
    });
    release_handles(std::exchange(flat_.handles, handles));
    flat_.words = words;
    block_ = std::move(block);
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
