// Inside this file an order is an int: negative, zero or positive.
#include "vm/term/compare.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <unordered_map>
#include <vector>

#include "vm/term/atom.hpp"
#include "vm/term/bignum.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/key_sort.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/map.hpp"
#include "vm/term/met_pairs.hpp"
#include "vm/term/node.hpp"
#include "vm/term/work_stack.hpp"

namespace joist {
namespace {

enum class Rank : std::uint8_t {
    number,
    atom,
    reference,
    closure,
    external_fun,
    port,
    pid,
    tuple,
    map,
    nil,
    cons,
    bitstring,
};

// Whether integers and floats are told apart, as in compare_keys().
enum class Mode : std::uint8_t { by_value, exact };

Rank rank_of_box(Box kind) {
    switch (kind) {
    case Box::tuple: return Rank::tuple;
    case Box::flat_map:
    case Box::trie_map: return Rank::map;
    case Box::closure: return Rank::closure;
    case Box::external_fun: return Rank::external_fun;
    case Box::reference:
    case Box::foreign_reference: return Rank::reference;
    case Box::foreign_port: return Rank::port;
    case Box::foreign_pid: return Rank::pid;
    case Box::flonum:
    case Box::positive_big:
    case Box::negative_big: return Rank::number;
    default: return Rank::bitstring;
    }
}

Rank rank_of(Term term) {
    if (term.is_box()) return rank_of_box(term.kind());
    if (term.is_small()) return Rank::number;
    if (term.is_cons()) return Rank::cons;
    if (term.is_atom()) return Rank::atom;
    if (term.is_nil()) return Rank::nil;
    return term.is_pid() ? Rank::pid : Rank::port;
}

template <typename Value>
int order_of(Value a, Value b) {
    return static_cast<int>(b < a) - static_cast<int>(a < b);
}

int order_integer_and_float(Term integer, double value) {
    if (integer.is_small()) {
        // Rounding is monotonic, so it can hide a difference but never reverse one.
        const int order = order_of(static_cast<double>(integer.small_value()), value);
        if (order != 0) return order;
        return order_of(integer.small_value(), static_cast<std::int64_t>(value));
    }
    return order_of(bignum::compare(integer, value), 0);
}

int order_numbers(Term a, Term b, Mode mode) {
    if (a.is_float() && b.is_float()) {
        const int order = order_of(a.float_value(), b.float_value());
        if (order != 0 || mode == Mode::by_value) return order;
        return order_of(std::signbit(b.float_value()), std::signbit(a.float_value()));
    }
    if (!a.is_float() && !b.is_float()) return bignum::compare(a, b);
    if (mode == Mode::exact) return a.is_float() ? 1 : -1;
    return a.is_float() ? -order_integer_and_float(b, a.float_value())
                        : order_integer_and_float(a, b.float_value());
}

int order_atoms(Term a, Term b) {
    const std::string_view x = atom_text(a);
    const std::string_view y = atom_text(b);
    const auto [left, right] = std::ranges::mismatch(x, y);
    if (left == x.end() || right == y.end()) return order_of(x.size(), y.size());
    return order_of(static_cast<std::uint8_t>(*left), static_cast<std::uint8_t>(*right));
}

int order_bitstrings(Term a, Term b) {
    const std::strong_ordering order = bits::compare(bits::view(a), bits::view(b));
    return static_cast<int>(std::is_gt(order)) - static_cast<int>(std::is_lt(order));
}

// For two pids, two ports or two references, of which at least one is foreign. Pids are ordered by
// their numbers before their nodes, and the others by their nodes first.
int order_identifiers(Term a, Term b) {
    const Node& home = foreign_home(a.is_foreign() ? a : b);
    const Identifier x = identifier_of(a, home);
    const Identifier y = identifier_of(b, home);
    const int by_node = x.node.name != y.node.name ? order_atoms(x.node.name, y.node.name)
                                                   : order_of(x.node.creation, y.node.creation);
    if (by_node != 0 && x.kind != Box::foreign_pid) return by_node;
    for (std::size_t i = Identifier::most_words; i > 0; --i) {
        if (x.words[i - 1] != y.words[i - 1]) return order_of(x.words[i - 1], y.words[i - 1]);
    }
    return by_node;
}

// The large maps met in one comparison. Each is sorted once: sorting on every meeting would take
// time exponential in the depth to which such maps are one another's keys.
class SortedTries {
public:
    // The keys in order and then their values, or null if the map has not been sorted yet.
    const Term* find(Term trie) const {
        const auto found = sorted_.find(trie.words());
        return found == sorted_.end() ? nullptr : found->second.data();
    }

    void begin_sort(Term trie) {
        constexpr std::size_t steps_per_key = 64;
        effort::expect(map::size(trie) * steps_per_key);
        sorts_.push_back({trie, KeySort(map::entries(trie))});
    }
    bool is_sorting() const { return !sorts_.empty(); }
    KeySort& innermost_sort() { return sorts_.back().sort; }

    void end_sort() {
        const std::vector<map::Entry>& entries = innermost_sort().entries();
        std::vector<Term>& terms = sorted_[sorts_.back().trie.words()];
        terms.reserve(2 * entries.size());
        for (const map::Entry& entry : entries) terms.push_back(entry.key);
        for (const map::Entry& entry : entries) terms.push_back(entry.value);
        sorts_.pop_back();
    }

private:
    struct Sort {
        Term trie;
        KeySort sort;
    };

    std::unordered_map<const Term*, std::vector<Term>> sorted_;
    std::vector<Sort> sorts_;
};

class Comparison {
public:
    int run(Term a, Term b, Mode mode) {
        int order = visit(a, b, mode);
        while (!pending_.empty()) {
            if (pending_.top().step == Step::sort_answer) {
                continue_sort(order);
                order = 0;
            } else if (order == 0) {
                order = resume();
            } else if (tries_ == nullptr) {
                break;
            } else {
                pending_.pop();  // the difference decides everything up to the nearest sort
            }
        }
        return order;
    }

private:
    enum class Step : std::uint8_t {
        fields,         // compare `count` terms at `a` with those at `b`
        tries,          // `a` and `b` are the words of two large maps of one size
        sort_question,  // compare the keys that the innermost sort asks about
        sort_answer,    // the frames above are that comparison
    };

    struct Frame {
        const Term* a;
        const Term* b;
        std::size_t count;
        Step step;
        Mode mode;
    };

    void defer(const Term* a, const Term* b, std::size_t count, Mode mode) {
        if (count > 0) pending_.push({a, b, count, Step::fields, mode});
    }

    int resume() {
        Frame& frame = pending_.top();
        if (frame.step == Step::fields) [[likely]] {
            const Term a = *frame.a++;
            const Term b = *frame.b++;
            const Mode mode = frame.mode;
            if (--frame.count == 0) pending_.pop();
            return visit(a, b, mode);
        }
        if (frame.step == Step::tries) {
            resume_tries();
            return 0;
        }
        frame.step = Step::sort_answer;
        return visit(tries_->innermost_sort().left(), tries_->innermost_sort().right(),
                     Mode::exact);
    }

    void resume_tries() {
        if (tries_ == nullptr) tries_ = std::make_unique<SortedTries>();
        const Frame frame = pending_.top();
        const Term* a = tries_->find(Term::box_at(frame.a));
        const Term* b = tries_->find(Term::box_at(frame.b));
        if (a == nullptr || b == nullptr) {
            tries_->begin_sort(Term::box_at(a == nullptr ? frame.a : frame.b));
            pending_.push({nullptr, nullptr, 0, Step::sort_question, Mode::exact});
            return;
        }
        pending_.pop();
        defer(a + frame.count, b + frame.count, frame.count, frame.mode);
        defer(a, b, frame.count, Mode::exact);
    }

    void continue_sort(int order) {
        tries_->innermost_sort().answer(order <= 0);
        pending_.top().step = Step::sort_question;
        if (tries_->innermost_sort().done()) {
            tries_->end_sort();
            pending_.pop();
        }
    }

    // Gives the order if the outsides of the terms decide it; otherwise defers their insides.
    int visit(Term a, Term b, Mode mode) {
        // A sort goes on after a difference, so what it meets need not be equal.
        const bool notes_pairs = tries_ == nullptr || !tries_->is_sorting();
        for (;; a = a.tail(), b = b.tail()) {
            if (a == b) return 0;
            if (notes_pairs && a.is_pointer() && b.is_pointer() &&
                met_.has_met(a, b, static_cast<unsigned>(mode)))
                return 0;
            if (!a.is_cons() || !b.is_cons() || a.head() != b.head()) break;
        }
        if (a.is_small() && b.is_small()) return order_of(a.small_value(), b.small_value());
        const Rank rank = rank_of(a);
        if (rank != rank_of(b)) return order_of(rank, rank_of(b));
        switch (rank) {
        case Rank::number: return order_numbers(a, b, mode);
        case Rank::atom: return order_atoms(a, b);
        case Rank::reference:
            return a.is_reference() && b.is_reference() ? order_of(reference_id(a), reference_id(b))
                                                        : order_identifiers(a, b);
        case Rank::bitstring: return order_bitstrings(a, b);
        case Rank::closure: return visit_closures(a, b, mode);
        case Rank::map: return visit_maps(a, b, mode);
        case Rank::external_fun:
        case Rank::tuple: return visit_fields(a.fields(), b.fields(), mode);
        case Rank::cons: return visit_fields({a.words(), 2}, {b.words(), 2}, mode);
        default:
            return a.is_box() || b.is_box() ? order_identifiers(a, b)
                                            : order_of(a.bits(), b.bits());
        }
    }

    int visit_fields(std::span<const Term> a, std::span<const Term> b, Mode mode) {
        if (a.size() != b.size()) return order_of(a.size(), b.size());
        std::size_t i = 0;
        while (i < a.size() && a[i] == b[i]) ++i;
        if (i < a.size() && a[i].is_small() && b[i].is_small()) {
            return order_of(a[i].small_value(), b[i].small_value());
        }
        defer(a.data() + i, b.data() + i, a.size() - i, mode);
        return 0;
    }

    int visit_closures(Term a, Term b, Mode mode) {
        const Lambda& f = lambda_of(a);
        const Lambda& g = lambda_of(b);
        if (f.module != g.module) return order_atoms(f.module, g.module);
        if (f.index != g.index) return order_of(f.index, g.index);
        if (f.uniq != g.uniq) return order_of(f.uniq, g.uniq);
        if (a.arity() != b.arity()) return order_of(a.arity(), b.arity());
        if (f.arity != g.arity) return order_of(f.arity, g.arity);
        if (f.md5 != g.md5) return f.md5 < g.md5 ? -1 : 1;
        return visit_fields(closure_captured(a), closure_captured(b), mode);
    }

    // By size, then by all the keys, and only then by the values. Maps of one size are of one kind.
    int visit_maps(Term a, Term b, Mode mode) {
        const std::size_t size = map::size(a);
        if (size != map::size(b)) return order_of(size, map::size(b));
        if (a.kind() == Box::trie_map) {
            pending_.push({a.words(), b.words(), size, Step::tries, mode});
        } else {
            defer(map::flat_values(a).data(), map::flat_values(b).data(), size, mode);
            defer(a.fields().data(), b.fields().data(), 1, Mode::exact);
        }
        return 0;
    }

    WorkStack<Frame> pending_;
    MetPairs met_;
    std::unique_ptr<SortedTries> tries_;
};

[[gnu::noinline]] int order_at_any_depth(Term a, Term b, Mode mode) {
    const Rank rank = rank_of(a);
    if (rank != rank_of(b)) return order_of(rank, rank_of(b));
    if (rank == Rank::number) return order_numbers(a, b, mode);
    if (rank == Rank::bitstring) return order_bitstrings(a, b);
    // Equal large maps are the usual case of `==`, and need no sorting.
    if (a.is(Box::trie_map) && same(a, b)) return 0;
    return Comparison().run(a, b, mode);
}

// It recurses into lists and tuples. If it goes too deep or takes too long, it makes the budget
// negative and gives an order that means nothing, but is not zero.
int order_within(Term a, Term b, Mode mode, int depth, int& budget) {
    while (a != b) {
        if (a.is_small() && b.is_small()) return order_of(a.small_value(), b.small_value());
        if (a.is_atom() && b.is_atom()) return order_atoms(a, b);
        if (--budget < 0) return 1;
        const bool are_tuples = a.is_tuple() && b.is_tuple();
        if (!are_tuples && !(a.is_cons() && b.is_cons())) {
            if (a.is_box() && !a.is_float() && !a.is(Box::heap_bits))
                budget = std::max(budget - most_unchecked_parts / 16, 0);
            return order_at_any_depth(a, b, mode);
        }
        const Term* x = a.words();
        const Term* y = b.words();
        const Term* last = x + (are_tuples ? a.arity() : 1);
        if (are_tuples && (*x++ != *y++ || a.arity() == 0)) return order_of(a.arity(), b.arity());
        budget = depth == 0 ? 0 : std::max(budget - static_cast<int>((last - x) / 8), 0);
        for (; x != last; ++x, ++y) {
            if (*x == *y) continue;
            if (x->is_small() && y->is_small()) return order_of(x->small_value(), y->small_value());
            if (const int order = order_within(*x, *y, mode, depth - 1, budget); order != 0)
                return order;
        }
        a = *x;
        b = *y;
    }
    return 0;
}

int order_terms(Term a, Term b, Mode mode) {
    int budget = most_unchecked_parts;
    const int order = order_within(a, b, mode, most_recursion, budget);
    return budget >= 0 ? order : order_at_any_depth(a, b, mode);
}

}  // namespace

std::weak_ordering compare(Term a, Term b) { return order_terms(a, b, Mode::by_value) <=> 0; }

std::strong_ordering compare_keys(Term a, Term b) { return order_terms(a, b, Mode::exact) <=> 0; }

}  // namespace joist
