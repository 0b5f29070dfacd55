// A match specification, compiled. It points into the specification's terms, so it must not outlast
// the call of the native that made it.
#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "vm/natives/context.hpp"

namespace joist::ets {

// How deeply a specification may nest. The elements of a list are all at one depth.
constexpr std::size_t max_match_depth = 200;

// A part of a head, a condition or a body.
struct Node {
    enum class Kind : std::uint8_t {
        constant,  // `term`
        anything,
        binding,    // the first '$N' in a head, which sets `slot`
        variable,   // any other
        whole,      // '$_'
        variables,  // '$$'
        tuple,
        list,  // the elements, and then the tail
        map,   // keys and values in turn
        call,  // of `native`
        all,   // these four are `and`, `or`, `andalso` and `orelse`
        any,
        all_lazily,
        any_lazily,
    };

    Kind kind;
    Term term = Term::nil();
    std::size_t slot = 0;
    const Native* native = nullptr;
    std::vector<Node> parts{};
};

struct Clause {
    Node head;
    std::vector<Node> conditions;
    std::vector<Node> body;
    std::vector<std::size_t> slots;  // in the order of their variables' numbers
};

class MatchProgram {
public:
    // Empty if the specification is not valid.
    static std::optional<MatchProgram> compile(Term specification);

    // What the first clause that matches makes of the term, or none(). The result may point both
    // into the term and into the heap.
    Term run(Context& context, Term subject);

    // The only keys that can match, unless some clause leaves the key open.
    std::optional<std::vector<Term>> keys(std::size_t key_index) const;
    // Where a key lies, in the order of `<`, against a range that holds all that can match.
    std::weak_ordering place_of(Term key, std::size_t key_index) const;
    // Whether every result is certain to have the key of the object that it was made from.
    bool keeps_key(std::size_t key_index) const;

private:
    std::vector<Clause> clauses_;
    std::vector<Term> bindings_;
};

}  // namespace joist::ets
