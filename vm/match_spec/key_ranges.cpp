#include "vm/match_spec/key_ranges.hpp"

#include "vm/term/compare.hpp"
#include "vm/term/work_stack.hpp"

namespace joist::ets {
namespace {

// Where a key lies, in the order of `<`, against those that have the prefix.
std::weak_ordering place_against(Term key, std::span<const HeadStep> prefix) {
    WorkStack<Term> pending;
    pending.push(key);
    for (const HeadStep& step : prefix) {
        const Term term = pending.pop();
        if (step.kind == HeadStep::Kind::constant) {
            const std::weak_ordering order = compare(term, step.term);
            if (std::is_neq(order)) return order;
        } else if (step.kind == HeadStep::Kind::cons) {
            if (term.is_bitstring()) return std::weak_ordering::greater;
            if (!term.is_cons()) return std::weak_ordering::less;
            pending.push(term.tail());
            pending.push(term.head());
        } else {
            if (term.is_map() || term.is_list() || term.is_bitstring())
                return std::weak_ordering::greater;
            if (!term.is_tuple()) return std::weak_ordering::less;
            if (term.arity() != step.number) return term.arity() <=> std::size_t{step.number};
            for (std::size_t i = step.number; i > 0; --i) pending.push(term[i - 1]);
        }
    }
    return std::weak_ordering::equivalent;
}

}  // namespace

KeyRanges::KeyRanges(const MatchProgram& program, std::size_t key_index, Direction direction)
    : direction_(direction) {
    for (const Clause& clause : program.clauses()) {
        const Prefix steps = clause.key_steps(key_index);
        if (steps.empty()) continue;
        const Prefix prefix(steps.begin(), std::ranges::find_if_not(steps, &HeadStep::is_bound));
        if (prefix.empty()) {
            holds_all_ = true;
            return;
        }
        prefixes_.push_back(prefix);
    }
}

bool KeyRanges::holds(Term key) const {
    return holds_all_ || std::ranges::any_of(prefixes_, [key](Prefix prefix) {
               return std::is_eq(place_against(key, prefix));
           });
}

bool KeyRanges::precedes(Term key, Prefix prefix) const {
    const std::weak_ordering order = place_against(key, prefix);
    return direction_ == Direction::forwards ? std::is_lt(order) : std::is_gt(order);
}

Object* KeyRanges::seek_past(Term key, Index& index) const {
    std::vector<Prefix> ahead;
    for (const Prefix prefix : prefixes_) {
        if (precedes(key, prefix)) ahead.push_back(prefix);
    }
    if (ahead.empty()) return nullptr;
    const auto is_early = [&](Term other) {
        return std::ranges::all_of(ahead, [&](Prefix prefix) { return precedes(other, prefix); });
    };
    return index.first_not(is_early, direction_);
}

}  // namespace joist::ets
