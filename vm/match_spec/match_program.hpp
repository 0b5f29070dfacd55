// A match specification, compiled to steps for a stack machine, so that one of any depth is
// compiled and run without recursion. It points into the specification's terms, so it must not
// outlast the call of the native that made it, and only that native's thread may use it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "vm/native_api/context.hpp"
#include "vm/native_api/registry.hpp"

namespace joist::ets {

// The steps of a head are in prefix order. The stack starts with the subject on it, and each step
// takes one term off and matches it.
struct HeadStep {
    enum class Kind : std::uint8_t {
        constant,  // is the same as `term`, which is no tuple, list cell or map
        anything,
        binding,   // the first '$N' of a head, which is `term`; sets slot `number`
        variable,  // any later one
        tuple,     // has `number` elements; pushes them, with the first on top
        cons,      // pushes the tail, then the head
        map,       // pushes it again for each of the `number` keys that the pattern has
        value,     // is a map with the key `term`; pushes its value
    };

    Kind kind;
    std::uint32_t number = 0;
    Term term = Term::nil();

    // A map matches any that has at least its keys, so it is not bound even if it has no variable.
    bool is_bound() const {
        return kind == Kind::constant || kind == Kind::tuple || kind == Kind::cons;
    }
};

// The steps of conditions and bodies are in postfix order. Each takes its operands off the stack,
// and pushes its result.
struct BodyStep {
    enum class Kind : std::uint8_t {
        constant,   // `term`
        variable,   // slot `number`
        whole,      // '$_'
        variables,  // '$$'
        tuple,      // of `number` operands
        cons,
        map,      // of `number` operands, keys and values in turn
        call,     // of `native`, with `number` operands
        connect,  // `and` or `or` of `number` operands, which an operand equal to `term` decides
        // Follows each operand but the last of `andalso` or `orelse`. If that operand decides the
        // result by being `term`, or fails by being no boolean, it goes to step `number`.
        branch,
        check,  // ends a condition, and pushes nothing
    };

    Kind kind;
    std::uint32_t number = 0;
    Term term = Term::nil();
    const Native* native = nullptr;
};

struct Clause {
    Term head_term;    // as written
    Term result_term;  // the last expression of the body, as written
    std::vector<HeadStep> head{};
    std::vector<BodyStep> body{};      // the conditions, and then the result
    std::vector<std::size_t> slots{};  // in the order of their variables' numbers

    // The steps that match the key. Empty if no object of such a table can match the head.
    std::span<const HeadStep> key_steps(std::size_t key_index) const;
};

class MatchProgram {
public:
    // Empty if the specification is not valid. It may call those of `natives` that are guards.
    static std::optional<MatchProgram> compile(Term specification, const NativeRegistry& natives);

    // What the first clause that matches makes of the term, or none(). The result may point both
    // into the term and into the heap.
    Term run(RestartableContext& context, Term subject);

    std::span<const Clause> clauses() const { return clauses_; }
    // The most steps that one run can take.
    std::size_t size() const { return size_; }

    // The only keys that can match, unless some clause leaves the key open.
    std::optional<std::vector<Term>> keys(std::size_t key_index) const;
    // Whether every result is certain to have the key of the object that it was made from.
    bool keeps_key(std::size_t key_index) const;

private:
    std::vector<Clause> clauses_;
    std::size_t size_ = 0;
    // The slots of the variables, and then the stack. Each step takes at most one term off it for
    // a head, or pushes at most one for a body, so it is never deeper than a clause is long.
    std::vector<Term> memory_;
};

}  // namespace joist::ets
