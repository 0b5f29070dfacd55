#include "vm/heap/copier.hpp"

#include <utility>

#include "vm/assert.hpp"
#include "vm/term/copy_words.hpp"
#include "vm/term/effort.hpp"

namespace joist {
namespace {

// Above this, the list of marked parts is freed after use.
constexpr std::size_t marks_kept = std::size_t{1} << 16;

void chain_copy(Term* box, SharedHandle*& handles) {
    auto* handle = reinterpret_cast<SharedHandle*>(box);
    handle->bytes->retain();
    handle->next = handles;
    handles = handle;
}

// Passes `translate` every term in the copies from `scan` to `top`, which it may move on.
template <class Translate>
SharedHandle* scan_copies(Term* scan, Term*& top, Translate translate) {
    SharedHandle* handles = nullptr;
    for (; scan < top; ++scan) {
        if (scan->is_on_heap()) {
            translate(*scan);
        } else if (scan->is_header() && !holds_terms(scan->header_kind())) {
            if (scan->header_kind() == Box::shared_handle) chain_copy(scan, handles);
            scan += scan->header_size();
        }
    }
    return handles;
}

std::size_t words_of(Term term, Term first_word) {
    return term.is_cons() ? 2 : first_word.header_size() + 1;
}

Term moved_to(Term term, const Term* copy) {
    return term.is_cons() ? Term::cons_at(copy) : Term::box_at(copy);
}

}  // namespace

std::size_t Copier::measure(std::span<const Term> roots) {
    JOIST_ASSERT(marked_.empty());
    const std::size_t words = measure_tree(roots);
    return words <= tree_words ? words : measure_graph(roots);
}

SharedHandle* Copier::write(std::span<Term> roots, Term* to) {
    return marked_.empty() ? write_tree(roots, to) : write_graph(roots, to);
}

bool Copier::try_write(Term& root, Term* to, SharedHandle*& handles) const {
    JOIST_ASSERT(marked_.empty() && root.is_on_heap() && handles == nullptr);
    constexpr std::size_t harmless_waste = 12;
    Term* const limit = to + guess_;
    Term* top = to;
    const auto copy = [&](Term& slot) __attribute__((always_inline)) {
        const Term term = slot;
        const Term* from = term.words();
        const std::size_t size = words_of(term, from[0]);
        if (size > static_cast<std::size_t>(limit - top)) return false;
        if (term.is_cons()) {
            top[0] = from[0];
            top[1] = from[1];
        } else {
            copy_words(from, size, top);
        }
        slot = moved_to(term, top);
        top += size;
        return true;
    };
    Term copied = root;
    bool fits = copy(copied);
    for (Term* scan = to; scan < top && fits; ++scan) {
        if (scan->is_on_heap()) {
            fits = copy(*scan);
        } else if (scan->is_header() && !holds_terms(scan->header_kind())) {
            if (scan->header_kind() == Box::shared_handle) chain_copy(scan, handles);
            scan += scan->header_size();
        }
    }
    if (fits && static_cast<std::size_t>(limit - top) <= harmless_waste + guess_ / 4) {
        root = copied;
        return true;
    }
    release_handles(std::exchange(handles, nullptr));
    return false;
}

// A term is pushed only once the word that points to it is counted, which bounds the stack.
std::size_t Copier::measure_tree(std::span<const Term> roots) {
    Term* const bottom = pending_.data();
    Term* top = bottom;
    std::size_t words = 0;
    for (const Term root : roots) {
        if (root.is_on_heap()) *top++ = root;
        while (top != bottom) {
            const Term term = *--top;
            const Term* word = term.words();
            const std::size_t size = words_of(term, word[0]);
            words += size;
            if (words > tree_words) return words;
            if (term.is_box() && !holds_terms(term.kind())) continue;
            for (const Term* end = word + size; word != end; ++word) {
                *top = *word;
                top += word->is_on_heap() ? 1 : 0;
            }
        }
    }
    return words;
}

SharedHandle* Copier::write_tree(std::span<Term> roots, Term* to) {
    Term* top = to;
    const auto copy = [&top](Term& slot) {
        const Term term = slot;
        const std::size_t size = words_of(term, term.words()[0]);
        copy_words(term.words(), size, top);
        slot = moved_to(term, top);
        top += size;
    };
    for (Term& root : roots) {
        if (root.is_on_heap()) copy(root);
    }
    return scan_copies(to, top, copy);
}

std::size_t Copier::measure_graph(std::span<const Term> roots) {
    try {
        const std::size_t words = mark_all(roots);
        effort::request_memory(words * sizeof(Term));
        return words;
    } catch (...) {
        forget();
        throw;
    }
}

// A marked part has a marker as its first word, holding the offset of its copy.
std::size_t Copier::mark_all(std::span<const Term> roots) {
    std::size_t words = 0;
    effort::Meter meter;
    const auto mark = [&](Term term) {
        if (!term.is_on_heap() || !term.words()[0].is_value()) return;
        const Term first = term.words()[0];
        marked_.push_back({term, first});
        term.words()[0] = Term::marker(words);
        words += words_of(term, first);
        meter.add(words_of(term, first));
    };
    for (const Term root : roots) mark(root);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked
    for (std::size_t i = 0; i < marked_.size(); ++i) {
        const auto [term, first] = marked_[i];
        if (term.is_cons()) {
            mark(first);
            mark(term.tail());
        } else if (holds_terms(first.header_kind())) {
            for (std::size_t field = 0; field < first.header_size(); ++field) mark(term[field]);
        }
    }
    return words;
}

SharedHandle* Copier::write_graph(std::span<Term> roots, Term* to) {
    Term* top = to;
    for (const auto& [term, first] : marked_) {
        const std::size_t size = words_of(term, first);
        copy_words(term.words(), size, top);
        top[0] = first;
        top += size;
    }
    const auto translate = [to](Term& slot) {
        slot = moved_to(slot, to + slot.words()[0].payload());
    };
    for (Term& root : roots) {
        if (root.is_on_heap()) translate(root);
    }
    SharedHandle* handles = scan_copies(to, top, translate);
    forget();
    return handles;
}

void Copier::forget() {
    for (const auto& [term, first] : marked_) term.words()[0] = first;
    marked_.clear();
    if (marked_.capacity() > marks_kept) marked_.shrink_to_fit();
}

}  // namespace joist
