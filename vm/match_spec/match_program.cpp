// Running a MatchProgram.
#include "vm/match_spec/match_program.hpp"

#include "vm/assert.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::ets {
namespace {

// One clause on one subject.
class Attempt {
public:
    Attempt(RestartableContext& context, const Clause& clause, Term subject, std::span<Term> memory)
        : context_(context),
          clause_(clause),
          subject_(subject),
          bindings_(memory.data()),
          stack_(memory.data() + clause.slots.size()) {}

    Term run() { return matches() ? evaluate() : Term::none(); }

private:
    bool matches() {
        using enum HeadStep::Kind;
        Term* top = stack_;
        *top++ = subject_;
        for (const HeadStep& step : clause_.head) {
            const Term term = *--top;
            switch (step.kind) {
            case constant:
                if (!same(step.term, term)) return false;
                break;
            case anything: break;
            case binding: bindings_[step.number] = term; break;
            case variable:
                if (!same(bindings_[step.number], term)) return false;
                break;
            case tuple:
                if (!term.is_tuple(step.number)) return false;
                for (std::size_t i = step.number; i > 0; --i) *top++ = term[i - 1];
                break;
            case cons:
                if (!term.is_cons()) return false;
                *top++ = term.tail();
                *top++ = term.head();
                break;
            case map:
                if (!term.is_map()) return false;
                top = std::fill_n(top, step.number, term);
                break;
            case value:
                *top = map::get(term, step.term);
                if (!top++->is_value()) return false;
                break;
            }
        }
        JOIST_ASSERT(top == stack_);
        return true;
    }

    // Gives none() if a condition does not hold.
    Term evaluate() {
        using enum BodyStep::Kind;
        Term* top = stack_;
        const std::span<const BodyStep> steps = clause_.body;
        for (std::size_t next = 0; next < steps.size();) {
            const BodyStep& step = steps[next++];
            switch (step.kind) {
            case constant: *top++ = step.term; break;
            case variable: *top++ = bindings_[step.number]; break;
            case whole: *top++ = subject_; break;
            case branch:
                if (top[-1] != step.term && is_boolean(top[-1])) {
                    --top;
                    break;
                }
                if (top[-1] != step.term) top[-1] = fail();
                next = step.number;
                break;
            case check:
                if (*--top != "true"_atom || has_failed_) return Term::none();
                break;
            default:
                top -= step.number;
                *top = combine(step, {top, step.number});
                ++top;
                break;
            }
        }
        JOIST_ASSERT(top == stack_ + 1);
        return *stack_;
    }

    Term combine(const BodyStep& step, std::span<const Term> operands) {
        using enum BodyStep::Kind;
        Arena& heap = context_.heap();
        switch (step.kind) {
        case variables:
            return make_list(heap, clause_.slots.size(),
                             [this](std::size_t i) { return bindings_[clause_.slots[i]]; });
        case tuple: return heap.tuple(operands);
        case cons: return heap.cons(operands[0], operands[1]);
        case map: {
            std::vector<map::Entry> entries;
            for (std::size_t i = 0; i < operands.size(); i += 2)
                entries.push_back({operands[i], operands[i + 1]});
            return map::from_entries(heap, entries);
        }
        case call: {
            JOIST_ASSERT(step.native->kind == NativeKind::guard &&
                         step.native->arity == operands.size());
            std::array<Term, max_guard_arity> arguments{};
            std::ranges::copy(operands, arguments.begin());
            const Result result = context_.call_guard(*step.native, arguments.data());
            return result.is_value() ? result.value() : fail();
        }
        default:
            JOIST_ASSERT(step.kind == connect);
            if (!std::ranges::all_of(operands, is_boolean)) return fail();
            return std::ranges::count(operands, step.term) != 0
                       ? step.term
                       : make_boolean(step.term == "false"_atom);
        }
    }

    // A failure makes a condition false, and stands in a body as the atom 'EXIT'.
    Term fail() {
        has_failed_ = true;
        return "EXIT"_atom;
    }

    RestartableContext& context_;
    const Clause& clause_;
    Term subject_;
    Term* bindings_;
    Term* stack_;
    bool has_failed_ = false;
};

}  // namespace

Term MatchProgram::run(RestartableContext& context, Term subject) {
    for (const Clause& clause : clauses_) {
        const Term result = Attempt(context, clause, subject, memory_).run();
        if (result.is_value()) return result;
    }
    return Term::none();
}

}  // namespace joist::ets
