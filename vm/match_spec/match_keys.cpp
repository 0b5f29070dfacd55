// What a MatchProgram says about keys, without being run.
#include "vm/match_spec/match_program.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/work_stack.hpp"

namespace joist::ets {
namespace {

// Where the steps end that match one term, beginning at `step`.
const HeadStep* end_of_pattern(const HeadStep* step) {
    using enum HeadStep::Kind;
    for (std::size_t unmatched = 1; unmatched != 0; --unmatched, ++step) {
        if (step->kind == tuple || step->kind == map) unmatched += step->number;
        if (step->kind == cons) unmatched += 2;
        if (step->kind == value) unmatched += 1;
    }
    return step;
}

// A part of a body. Within {const, _}, a term stands for itself.
struct Expression {
    Term term;
    bool is_quoted;

    Expression unwrapped() const {
        const bool is_const = !is_quoted && term.is_tuple(2) && term[0] == "const"_atom;
        return is_const ? Expression{term[1], true} : *this;
    }
    // The expressions of its elements as a tuple, or [] if it does not build a tuple.
    Term elements() const {
        if (is_quoted) return term;
        return term.is_tuple(1) ? term[0] : Term::nil();
    }
};

// Whether the expression builds just what the steps matched.
bool rebuilds(Expression whole, std::span<const HeadStep> steps) {
    using enum HeadStep::Kind;
    WorkStack<Expression> pending;
    pending.push(whole);
    for (const HeadStep& step : steps) {
        const Expression part = pending.pop().unwrapped();
        const auto [term, is_quoted] = part;
        if (step.kind == tuple && part.elements().is_tuple(step.number)) {
            for (std::size_t i = step.number; i > 0; --i)
                pending.push({part.elements()[i - 1], is_quoted});
        } else if (step.kind == cons && term.is_cons()) {
            pending.push({term.tail(), is_quoted});
            pending.push({term.head(), is_quoted});
        } else if (step.kind == constant) {
            const bool is_special = !is_quoted && (term == "$_"_atom || term == "$$"_atom);
            if (is_special || !same(term, step.term)) return false;
        } else if ((step.kind != binding && step.kind != variable) || is_quoted ||
                   term != step.term) {
            return false;
        }
    }
    return true;
}

bool clause_keeps_key(const Clause& clause, std::size_t key_index) {
    if (clause.result_term == "$_"_atom) return true;
    const Expression result = Expression{clause.result_term, false}.unwrapped();
    const Term elements = result.elements();
    const std::span<const HeadStep> steps = clause.key_steps(key_index);
    if (steps.empty() || !elements.is_tuple() || key_index >= elements.arity()) return false;
    const Term key = elements[key_index];
    const bool is_element = !result.is_quoted && key.is_tuple(3) && key[0] == "element"_atom &&
                            key[1] == Term::from_size(key_index + 1) && key[2] == "$_"_atom;
    return is_element || (clause.head_term.is_tuple() && rebuilds({key, result.is_quoted}, steps));
}

}  // namespace

// A head that matches any object stands for a pattern that matches any key.
std::span<const HeadStep> Clause::key_steps(std::size_t key_index) const {
    using enum HeadStep::Kind;
    if (head.front().kind == anything || head.front().kind == binding) return head;
    if (head.front().kind != tuple || key_index >= head.front().number) return {};
    const HeadStep* first = head.data() + 1;
    for (std::size_t i = 0; i < key_index; ++i) first = end_of_pattern(first);
    return {first, end_of_pattern(first)};
}

std::optional<std::vector<Term>> MatchProgram::keys(std::size_t key_index) const {
    std::vector<Term> found;
    for (const Clause& clause : clauses_) {
        const std::span<const HeadStep> steps = clause.key_steps(key_index);
        if (!std::ranges::all_of(steps, &HeadStep::is_bound)) return std::nullopt;
        if (!steps.empty()) found.push_back(clause.head_term[key_index]);
    }
    return found;
}

bool MatchProgram::keeps_key(std::size_t key_index) const {
    return std::ranges::all_of(clauses_, [key_index](const Clause& clause) {
        return clause_keeps_key(clause, key_index);
    });
}

}  // namespace joist::ets
