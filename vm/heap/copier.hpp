// Copies terms out of the running process's heap, into a message or a new process. Literals are
// shared, not copied. Only that process's scheduler may use it.
//
// A small term is copied as a tree. Past `tree_words` the copier starts again and marks each part
// in place as it finds it, so that a part is copied once however often it is shared; write() takes
// the marks out again. A write() or a forget() must therefore follow each measure(), with nothing
// in between that reads the terms.
#pragma once

#include <span>
#include <vector>

#include "vm/term/shared_bytes.hpp"
#include "vm/term/term.hpp"

namespace joist {

// What a copy is charged as: see Context::charge().
constexpr std::size_t copied_words_per_step = 4;

class Copier {
public:
    // The words that write() will need. It may throw effort::Abandoned, and then leaves no marks.
    std::size_t measure(std::span<const Term> roots);
    void forget();

    // Replaces each root with its copy. Gives the chain of the handles among the copies.
    SharedHandle* write(std::span<Term> roots, Term* to);

    // Messages tend to be like the last, so a copy is first tried in room for this many words,
    // without measuring.
    std::size_t guess() const { return guess_; }
    void learn(std::size_t words) { guess_ = words <= tree_words ? words : 0; }
    // As write(), into guess() words. False, with nothing changed, unless that is a good fit.
    bool try_write(Term& root, Term* to, SharedHandle*& handles) const;

private:
    // Sharing can cost a copy at most this much: about twenty microseconds.
    static constexpr std::size_t tree_words = 4096;

    struct Marked {
        Term term;
        Term first_word;
    };

    std::size_t measure_tree(std::span<const Term> roots);
    std::size_t measure_graph(std::span<const Term> roots);
    std::size_t mark_all(std::span<const Term> roots);
    static SharedHandle* write_tree(std::span<Term> roots, Term* to);
    SharedHandle* write_graph(std::span<Term> roots, Term* to);

    std::size_t guess_ = 0;
    std::vector<Term> pending_ = std::vector<Term>(tree_words + 1);
    std::vector<Marked> marked_;  // in the order of their copies
};

}  // namespace joist
