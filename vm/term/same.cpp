// The exact equality of compare.hpp. It needs no order, so it walks large maps as they lie.
#include <algorithm>

#include "vm/term/bits.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/met_pairs.hpp"
#include "vm/term/node.hpp"
#include "vm/term/work_stack.hpp"

namespace joist {
namespace {

struct Fields {
    const Term* a;
    const Term* b;
    std::size_t count;
};

bool same_bits(Term a, Term b) {
    if (!b.is_bitstring()) return false;
    const bits::View x = bits::view(a);
    const bits::View y = bits::view(b);
    return x.size == y.size && std::is_eq(bits::compare(x, y));
}

// Compares all of two boxes but the terms inside them, which it leaves in `inner`.
bool same_outside(Term a, Term b, Fields& inner) {
    if (a.is_bitstring()) return same_bits(a, b);
    if (*a.words() != *b.words()) return false;
    if (a.kind() == Box::reference) return reference_id(a) == reference_id(b);
    if (a.is_foreign()) return std::ranges::equal(foreign_identity(a), foreign_identity(b));
    if (!holds_terms(a.kind())) return std::ranges::equal(a.fields(), b.fields());
    if (a.kind() == Box::closure) {
        inner = {closure_captured(a).data(), closure_captured(b).data(), a.arity() - 1};
        return &lambda_of(a) == &lambda_of(b);
    }
    inner = {a.fields().data(), b.fields().data(), a.arity()};
    return true;
}

bool same_at_any_depth(Term a, Term b) {
    WorkStack<Fields> pending;
    MetPairs met;
    Fields now{&a, &b, 1};
    for (;;) {
        if (now.count == 0) {
            if (pending.empty()) return true;
            now = pending.pop();
        }
        const Term x = *now.a++;
        const Term y = *now.b++;
        --now.count;
        if (x == y || (x.is_pointer() && y.is_pointer() && met.has_met(x, y))) continue;

        Fields inner{};
        if (x.is_cons() && y.is_cons()) {
            inner = {x.words(), y.words(), 2};
        } else if (!x.is_box() || !y.is_box() || !same_outside(x, y, inner)) {
            return false;
        }
        if (inner.count == 0) continue;
        if (now.count > 0) pending.push(now);
        now = inner;
    }
}

// For two pointers. It recurses into lists and tuples. If it goes too deep or takes too long, it
// makes the budget negative and gives false.
bool same_within(Term a, Term b, int depth, int& budget) {
    for (;;) {
        const Term* x = a.words();
        const Term* y = b.words();
        const Term* last = x + 1;
        if (a.is_cons() != b.is_cons() || --budget < 0) return false;
        if (!a.is_cons()) {
            if (x->header_kind() == Box::reference)
                return *x == *y && reference_id(a) == reference_id(b);
            if (x->header_kind() == Box::flonum) return *x == *y && x[1] == y[1];
            if (x->header_kind() == Box::heap_bits) return same_bits(a, b);
            if (x->header_kind() != Box::tuple) {
                budget = std::max(budget - most_unchecked_parts / 16, 0);
                return a.is_bitstring() ? same_bits(a, b) : same_at_any_depth(a, b);
            }
            if (*x != *y) return false;
            if (x->header_size() == 0) return true;
            budget = std::max(budget - static_cast<int>(x->header_size() / 8), 0);
            last = x + x->header_size();
            ++x;
            ++y;
        }
        for (; x != last; ++x, ++y) {
            if (*x == *y) continue;
            if (!x->is_pointer() || !y->is_pointer()) return false;
            if (depth == 0) budget = 0;
            if (!same_within(*x, *y, depth - 1, budget)) return false;
        }
        a = *x;
        b = *y;
        if (a == b) return true;
        if (!a.is_pointer() || !b.is_pointer()) return false;
    }
}

}  // namespace

bool same_structure(Term a, Term b) {
    int budget = most_unchecked_parts;
    return same_within(a, b, most_recursion, budget) || (budget < 0 && same_at_any_depth(a, b));
}

}  // namespace joist
