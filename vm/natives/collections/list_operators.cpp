// The functions of `erlang` on lists: head, tail, length, `++` and `--`.
#include <map>
#include <vector>

#include "vm/assert.hpp"
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/hash.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

Result hd(Context& context, Args args) {
    if (!args[0].is_cons()) return context.badarg();
    return args[0].head();
}

Result tl(Context& context, Args args) {
    if (!args[0].is_cons()) return context.badarg();
    return args[0].tail();
}

Result length(Context& context, Args args) {
    const auto cells = proper_length(args[0]);
    if (!cells) return context.badarg();
    context.charge(*cells);
    return Term::from_size(*cells);
}

Result append(Context& context, Args args) {
    if (args[1].is_nil()) return length(context, args).is_value() ? args[0] : context.badarg();
    ListBuilder copy(context.heap());
    Term rest = args[0];
    std::size_t steps = 0;
    for (; rest.is_cons(); rest = rest.tail(), ++steps) copy.add(rest.head());
    context.charge(steps);
    if (!rest.is_nil()) return context.badarg();
    return copy.finish(args[1]);
}

// Two multisets for the terms that `--` has yet to remove: a small one that is scanned, and a large
// one that is searched.
class SmallBag {
public:
    static constexpr std::size_t capacity = 16;

    void add(Term term) {
        JOIST_ASSERT(size_ < capacity);
        terms_[size_++] = term;
    }
    bool empty() const { return size_ == 0; }
    bool take(Term term) {
        for (std::size_t i = 0; i < size_; ++i) {
            if (!same(terms_[i], term)) continue;
            terms_[i] = terms_[--size_];
            return true;
        }
        return false;
    }

private:
    std::array<Term, capacity> terms_{};
    std::size_t size_ = 0;
};

// Only immediates are hashed, since a comparison stops at the first difference and a hash does not.
class LargeBag {
public:
    explicit LargeBag(std::size_t most) : slots_(std::bit_ceil(2 * most)) {}

    void add(Term term) {
        ++size_;
        if (term.is_pointer()) {
            ++counts_[term];
        } else {
            Slot& slot = slot_of(term);
            slot = {term, slot.count + 1};
        }
    }
    bool empty() const { return size_ == 0; }
    bool take(Term term) {
        std::size_t* count = term.is_pointer() ? count_in_tree(term) : &slot_of(term).count;
        if (count == nullptr || *count == 0) return false;
        --*count;
        --size_;
        return true;
    }

private:
    struct Slot {
        Term term = Term::none();
        std::size_t count = 0;
    };
    struct KeyOrder {
        bool operator()(Term a, Term b) const { return compare_keys(a, b) < 0; }
    };

    Slot& slot_of(Term immediate) {
        for (std::uint64_t at = hash(immediate);; ++at) {
            Slot& slot = slots_[at & (slots_.size() - 1)];
            if (!slot.term.is_value() || slot.term == immediate) return slot;
        }
    }
    std::size_t* count_in_tree(Term term) {
        const auto found = counts_.find(term);
        return found != counts_.end() ? &found->second : nullptr;
    }

    std::vector<Slot> slots_;
    std::map<Term, std::size_t, KeyOrder> counts_;
    std::size_t size_ = 0;
};

template <typename Bag>
Term without(Arena& arena, Term list, Term unwanted, Bag bag) {
    for (; unwanted.is_cons(); unwanted = unwanted.tail()) bag.add(unwanted.head());
    ListBuilder kept(arena);
    for (; list.is_cons() && !bag.empty(); list = list.tail()) {
        if (!bag.take(list.head())) kept.add(list.head());
    }
    return kept.finish(list);
}

Result subtract(Context& context, Args args) {
    const auto left = proper_length(args[0]);
    const auto right = proper_length(args[1]);
    if (!left || !right) return context.badarg();
    context.charge((*left + *right) * std::min<std::size_t>(*right, 8));
    if (*right <= SmallBag::capacity) return without(context.heap(), args[0], args[1], SmallBag());
    return without(context.heap(), args[0], args[1], LargeBag(*right));
}

using enum NativeKind;

constexpr auto list_operators_natives = std::to_array<Native>({
    {"erlang:hd(List) -> Head", guard, hd,
     "Returns the first element of a list that is not empty."},
    {"erlang:tl(List) -> Tail", guard, tl, "Returns a list without its first element."},
    {"erlang:length(List) -> Integer", guard, length, "Counts the elements of a proper list."},
    {"erlang:'++'(List, Tail) -> Joined", pure, append,
     "Puts the elements of `List` in front of `Tail`.", work::top_of<0>},
    {"erlang:append(List, Tail) -> Joined", pure, append,
     "Puts the elements of `List` in front of `Tail`, as the operator `++` does.", work::top_of<0>},
    {"erlang:'--'(List, Unwanted) -> Rest", pure, subtract,
     "Removes from `List` the first occurrence of each element of `Unwanted`.",
     work::times<work::top_of<0, 1>, 8>},
    {"erlang:subtract(List, Unwanted) -> Rest", pure, subtract,
     "Removes from `List` the first occurrence of each element of `Unwanted`, as `--` does.",
     work::times<work::top_of<0, 1>, 8>},
});

}  // namespace

NativeGroup groups::list_operators() { return {"Lists, tuples and maps", list_operators_natives}; }

}  // namespace joist::natives
