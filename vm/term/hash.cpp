#include "vm/term/hash.hpp"

#include "vm/term/bit_stream.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/node.hpp"
#include "vm/term/trie.hpp"
#include "vm/term/work_stack.hpp"

namespace joist {
namespace {

// Folding the whole product lets the high bits of a word reach the low bits of the state.
std::uint64_t absorbed(std::uint64_t state, std::uint64_t word) {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const __uint128_t product = __uint128_t{state ^ word} * golden_ratio;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

class Hasher {
public:
    [[gnu::noinline]] std::uint64_t run(Term term) {
        for (std::size_t parts = 1;; ++parts) {
            visit(term);
            if (pending_.empty() || parts == most_parts) return scramble(state_);
            if (parts == long_work) effort::announce();
            Fields& fields = pending_.top();
            term = *fields.next++;
            if (fields.next == fields.end) pending_.pop();
        }
    }

private:
    // Sharing lets a small term stand for an enormous tree, so the rest of one is left out.
    static constexpr std::size_t most_parts = std::size_t{1} << 22;

    struct Fields {
        const Term* next;
        const Term* end;
    };

    void absorb(std::uint64_t word) { state_ = absorbed(state_, word); }

    void absorb_terms(std::span<const Term> terms) {
        effort::expect(terms.size());
        const Term* next = terms.data();
        const Term* end = next + terms.size();
        for (; next != end && next->is_immediate(); ++next) absorb(stable_word(*next));
        if (next != end) pending_.push({next, end});
    }

    void absorb_bits(bits::View source) {
        absorb(Term::header(Box::heap_bits, source.size).bits());
        effort::expect(source.size / bits::word_bits);
        std::size_t at = 0;
        for (; source.size - at > bits::word_bits; at += bits::word_bits) {
            absorb(bits::load(source, at, bits::word_bits));
        }
        absorb(bits::load(source, at, source.size - at));
    }

    // The digest stands for the keys, so a map that is nested through its keys is not walked again
    // at every level.
    void absorb_node(Term node) {
        absorb_terms(trie::children(node));
        for (const map::Entry& entry : trie::own_entries(node)) {
            pending_.push({&entry.value, &entry.value + 1});
        }
    }

    void visit(Term term) {
        if (term.is_immediate()) {
            absorb(stable_word(term));
        } else if (term.is_cons()) {
            absorb(Term::none().bits());  // in place of a header
            absorb_terms({term.words(), 2});
        } else if (term.is_bitstring()) {
            absorb_bits(bits::view(term));
        } else {
            absorb(term.words()->bits());
            visit_box(term);
        }
    }

    void visit_box(Term box) {
        switch (box.kind()) {
        case Box::trie_map:
            absorb(trie::key_digest(box).bits());
            absorb_node(trie::root(box));
            break;
        case Box::trie_node:
        case Box::trie_collision: absorb_node(box); break;
        case Box::closure:
            absorb(stable_word(lambda_of(box).module));
            absorb(lambda_of(box).index);
            absorb(static_cast<std::uint64_t>(lambda_of(box).uniq));
            absorb_terms(closure_captured(box));
            break;
        case Box::reference: absorb(static_cast<std::uint64_t>(reference_id(box))); break;
        case Box::foreign_reference:
        case Box::foreign_port:
        case Box::foreign_pid: absorb_terms(foreign_identity(box)); break;
        case Box::flonum:
        case Box::positive_big:
        case Box::negative_big:
            for (const Term word : box.fields()) absorb(word.bits());
            break;
        default: absorb_terms(box.fields()); break;
        }
    }

    std::uint64_t state_ = 0;
    WorkStack<Fields> pending_;
};

}  // namespace

// The usual keys need no stack.
std::uint64_t hash_structure(Term pointer) {
    if (!pointer.is_tuple()) return Hasher().run(pointer);
    effort::expect(pointer.arity());
    std::uint64_t state = absorbed(0, pointer.words()->bits());
    for (const Term field : pointer.fields()) {
        if (field.is_pointer()) return Hasher().run(pointer);
        state = absorbed(state, stable_word(field));
    }
    return scramble(state);
}

}  // namespace joist
