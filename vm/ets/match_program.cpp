// Running a MatchProgram.
#include "vm/ets/match_program.hpp"

#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::ets {
namespace {

using Kind = Node::Kind;

class Attempt {
public:
    Attempt(Context& context, const Clause& clause, Term subject, std::span<Term> bindings)
        : context_(context), clause_(clause), subject_(subject), bindings_(bindings) {}

    Term run() {
        if (!matches(clause_.head, subject_)) return Term::none();
        for (const Node& condition : clause_.conditions) {
            if (evaluate(condition) != "true"_atom || has_failed_) return Term::none();
        }
        return evaluate(clause_.body.back());
    }

private:
    bool matches(const Node& node, Term term) {
        const std::vector<Node>& parts = node.parts;
        switch (node.kind) {
        case Kind::constant: return same(node.term, term);
        case Kind::binding: bindings_[node.slot] = term; return true;
        case Kind::variable: return same(bindings_[node.slot], term);
        case Kind::tuple:
            if (!term.is_tuple(parts.size())) return false;
            for (std::size_t i = 0; i < parts.size(); ++i) {
                if (!matches(parts[i], term[i])) return false;
            }
            return true;
        case Kind::list:
            for (std::size_t i = 0; i + 1 < parts.size(); ++i, term = term.tail()) {
                if (!term.is_cons() || !matches(parts[i], term.head())) return false;
            }
            return matches(parts.back(), term);
        case Kind::map:
            if (!term.is_map()) return false;
            for (std::size_t i = 0; i < parts.size(); i += 2) {
                const Term value = map::get(term, parts[i].term);
                if (!value.is_value() || !matches(parts[i + 1], value)) return false;
            }
            return true;
        default: return true;
        }
    }

    // A failure makes a condition false, and stands in a body as the atom 'EXIT'.
    Term fail() {
        has_failed_ = true;
        return "EXIT"_atom;
    }

    Term evaluate(const Node& node) {
        Arena& heap = context_.heap();
        const std::vector<Node>& parts = node.parts;
        const auto part = [&](std::size_t i) { return evaluate(parts[i]); };
        switch (node.kind) {
        case Kind::variable: return bindings_[node.slot];
        case Kind::whole: return subject_;
        case Kind::variables:
            return make_list(heap, clause_.slots.size(),
                             [this](std::size_t i) { return bindings_[clause_.slots[i]]; });
        case Kind::tuple: {
            const Term tuple = heap.box(Box::tuple, parts.size());
            for (std::size_t i = 0; i < parts.size(); ++i) tuple.fields()[i] = part(i);
            return tuple;
        }
        case Kind::list: return make_list(heap, parts.size() - 1, part, part(parts.size() - 1));
        case Kind::map: {
            std::vector<map::Entry> entries;
            for (std::size_t i = 0; i < parts.size(); i += 2)
                entries.push_back({part(i), part(i + 1)});
            return map::from_entries(heap, entries);
        }
        case Kind::call: {
            std::array<Term, max_guard_arity> arguments{};
            for (std::size_t i = 0; i < parts.size(); ++i) arguments[i] = part(i);
            const Result result = node.native->body(context_, arguments.data());
            return result.is_value() ? result.value() : fail();
        }
        case Kind::all:
        case Kind::any:
        case Kind::all_lazily:
        case Kind::any_lazily: return connect(node);
        default: return node.term;
        }
    }

    Term connect(const Node& node) {
        const bool is_lazy = node.kind >= Kind::all_lazily;
        const Term decisive = make_boolean(node.kind == Kind::any || node.kind == Kind::any_lazily);
        Term outcome = make_boolean(decisive == "false"_atom);
        for (const Node& part : node.parts) {
            const Term value = evaluate(part);
            if (is_lazy && (value == decisive || &part == &node.parts.back())) return value;
            if (!is_boolean(value)) return fail();
            if (value == decisive) outcome = value;
        }
        return outcome;
    }

    Context& context_;
    const Clause& clause_;
    Term subject_;
    std::span<Term> bindings_;
    bool has_failed_ = false;
};

}  // namespace

Term MatchProgram::run(Context& context, Term subject) {
    for (const Clause& clause : clauses_) {
        const Term result = Attempt(context, clause, subject, bindings_).run();
        if (result.is_value()) return result;
    }
    return Term::none();
}

}  // namespace joist::ets
