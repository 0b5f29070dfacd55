// The modules atomics and counters. An array is a Resource, which any process may use.
#include <atomic>
#include <cstring>

#include "vm/heap/pages.hpp"
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bignum.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/number.hpp"
#include "vm/term/resource.hpp"

namespace joist::natives {
namespace {

using Cell = std::atomic<std::uint64_t>;

// A gibibyte.
constexpr std::size_t max_elements = std::size_t{1} << 27;

class AtomicCells final : public Resource {
public:
    AtomicCells(std::size_t count, bool are_signed)
        : cells(static_cast<Cell*>(::operator new(count * sizeof(Cell))), count),
          is_signed(are_signed) {
        if (count >= long_work) prefer_huge_pages(cells.data(), cells.size_bytes());
        std::memset(static_cast<void*>(cells.data()), 0, cells.size_bytes());
    }
    ~AtomicCells() override { ::operator delete(cells.data()); }

    static std::size_t bytes_for(std::size_t count) {
        return sizeof(AtomicCells) + count * sizeof(Cell);
    }

    const std::span<Cell> cells;
    const bool is_signed;
};

class Array {
public:
    // An array of counters is wrapped as {Kind, Reference}.
    Array(Term term, bool is_counters) {
        if (is_counters)
            term = term.is_tuple(2) && is_counter_kind(term[0]) ? term[1] : Term::nil();
        if (const AtomicCells* resource = Resource::in<AtomicCells>(term)) {
            cells_ = resource->cells;
            is_signed_ = resource->is_signed;
        }
    }

    static bool is_counter_kind(Term term) {
        return term == "atomics"_atom || term == "write_concurrency"_atom;
    }

    std::size_t size() const { return cells_.size(); }
    bool is_signed() const { return is_signed_; }
    // Null if there is no such element.
    Cell* at(Term index) const {
        return index.is_size() && index.size_value() - 1 < size() ? &cells_[index.size_value() - 1]
                                                                  : nullptr;
    }

    Term term_of(Arena& arena, std::uint64_t word) const {
        return is_signed() ? number::from_int64(arena, static_cast<std::int64_t>(word))
                           : number::from_uint64(arena, word);
    }
    std::optional<std::uint64_t> word_of(Term value) const {
        return is_signed() ? signed_word(value) : unsigned_word(value);
    }

    static std::optional<std::uint64_t> signed_word(Term value) { return number::to_int64(value); }
    static std::optional<std::uint64_t> unsigned_word(Term value) {
        if (!value.is_integer()) return std::nullopt;
        const bignum::Operand operand(value);
        if (operand.negative() || operand.size() > 1) return std::nullopt;
        return operand.limbs()[0];
    }

private:
    std::span<Cell> cells_;
    bool is_signed_ = false;
};

// The arguments are the size, whether the cells are signed, the kind of counters or [], and the id
// of the reference.
Result make_cells(Context& context, Args args) {
    Arena& heap = context.heap();
    const std::size_t count = args[0].size_value();
    heap.foresee(AtomicCells::bytes_for(count));
    context.charge(count);
    const Term array = Resource::adopt(heap, ReferenceId{args[3].size_value()},
                                       std::make_unique<AtomicCells>(count, args[1] == "true"_atom),
                                       AtomicCells::bytes_for(count));
    return args[2].is_nil() ? array : heap.tuple({args[2], array});
}

Result make_array(Context& context, Term size, bool is_signed, Term kind = Term::nil()) {
    if (!size.is_integer() || size == Term::small(0) || bignum::Operand(size).negative())
        return context.badarg();
    if (!size.is_size() || size.size_value() > max_elements)
        return context.error("system_limit"_atom);
    const Term id = Term::from_size(static_cast<std::uint64_t>(context.host().new_reference()));
    if (size.size_value() >= long_work)
        return context.offload(make_cells, {size, make_boolean(is_signed), kind, id});
    return make_cells(context, std::array{size, make_boolean(is_signed), kind, id}.data());
}

Result new_atomics(Context& context, Args args) {
    bool is_signed = true;
    const bool is_valid = each_of(args[1], [&is_signed](Term option) {
        if (!option.is_tuple(2) || option[0] != "signed"_atom) return false;
        is_signed = option[1] == "true"_atom;
        return is_boolean(option[1]);
    });
    return is_valid ? make_array(context, args[0], is_signed) : context.badarg("badopt"_atom);
}

Result new_counters(Context& context, Args args) {
    Term kind = "atomics"_atom;
    if (!each_of(args[1], [&kind](Term option) { return Array::is_counter_kind(kind = option); })) {
        return context.badarg("badopt"_atom);
    }
    return make_array(context, args[0], true, kind);
}

template <bool is_counters>
Result get(Context& context, Args args) {
    const Array array(args[0], is_counters);
    const Cell* cell = array.at(args[1]);
    return cell != nullptr ? array.term_of(context.heap(), cell->load()) : context.badarg();
}

template <bool is_counters, bool gives_previous>
Result put(Context& context, Args args) {
    const Array array(args[0], is_counters);
    Cell* cell = array.at(args[1]);
    const std::optional<std::uint64_t> word =
        cell != nullptr ? array.word_of(args[2]) : std::nullopt;
    if (!word) return context.badarg();
    const std::uint64_t previous = cell->exchange(*word);
    return gives_previous ? array.term_of(context.heap(), previous) : "ok"_atom;
}

template <bool is_counters, bool subtracts, bool gives_result>
Result add(Context& context, Args args) {
    const Array array(args[0], is_counters);
    Cell* cell = array.at(args[1]);
    const Term amount =
        subtracts && args[2].is_integer() ? number::negate(context.heap(), args[2]) : args[2];
    std::optional<std::uint64_t> word = Array::signed_word(amount);
    if (!word) word = Array::unsigned_word(amount);
    if (cell == nullptr || !word) return context.badarg();
    const std::uint64_t result = cell->fetch_add(*word) + *word;
    return gives_result ? array.term_of(context.heap(), result) : "ok"_atom;
}

Result compare_exchange(Context& context, Args args) {
    const Array array(args[0], false);
    Cell* cell = array.at(args[1]);
    if (cell == nullptr) return context.badarg();
    std::optional<std::uint64_t> expected = array.word_of(args[2]);
    const std::optional<std::uint64_t> desired = array.word_of(args[3]);
    if (!expected || !desired) return context.badarg();
    return cell->compare_exchange_strong(*expected, *desired)
               ? "ok"_atom
               : array.term_of(context.heap(), *expected);
}

template <bool is_counters>
Result info(Context& context, Args args) {
    const Array array(args[0], is_counters);
    if (array.size() == 0) return context.badarg();
    Arena& heap = context.heap();
    const std::uint64_t least = array.is_signed() ? std::uint64_t{1} << 63 : 0;
    const auto entries = std::to_array<map::Entry>({
        {"size"_atom, Term::from_size(array.size())},
        {"memory"_atom, Term::from_size(AtomicCells::bytes_for(array.size()))},
        {"min"_atom, array.term_of(heap, least)},
        {"max"_atom, array.term_of(heap, least - 1)},
    });
    const bool has_range = !is_counters || args[0][0] == "atomics"_atom;
    return map::from_entries(heap, std::span(entries).first(has_range ? 4 : 2));
}

using enum NativeKind;
constexpr auto atomics_natives = std::to_array<Native>({
    {"atomics:new(Size, Options) -> Array", effect, new_atomics,
     "Creates an array of `Size` 64-bit integers, all zero, that processes can share. They are "
     "signed unless `Options` has `{signed, false}`."},
    {"atomics:get(Array, Index) -> Integer", effect, get<false>,
     "Returns the element at `Index`, counted from 1."},
    {"atomics:put(Array, Index, Value) -> ok", effect, put<false, false>,
     "Sets the element at `Index` to `Value`."},
    {"atomics:exchange(Array, Index, Value) -> Previous", effect, put<false, true>,
     "Sets the element at `Index` to `Value`, and returns the value that it had."},
    {"atomics:compare_exchange(Array, Index, Expected, Desired) -> ok | Actual", effect,
     compare_exchange,
     "Sets the element at `Index` to `Desired` if it equals `Expected`, and otherwise returns it."},
    {"atomics:add(Array, Index, Amount) -> ok", effect, add<false, false, false>,
     "Adds `Amount` to the element at `Index`, wrapping round on overflow."},
    {"atomics:add_get(Array, Index, Amount) -> Integer", effect, add<false, false, true>,
     "Adds `Amount` to the element at `Index`, and returns the new value."},
    {"atomics:sub(Array, Index, Amount) -> ok", effect, add<false, true, false>,
     "Subtracts `Amount` from the element at `Index`, wrapping round on overflow."},
    {"atomics:sub_get(Array, Index, Amount) -> Integer", effect, add<false, true, true>,
     "Subtracts `Amount` from the element at `Index`, and returns the new value."},
    {"atomics:info(Array) -> Map", effect, info<false>,
     "Returns the array's `size`, its `memory` in bytes, and the `min` and `max` of an element."},
    {"counters:new(Size, Options) -> Counters", effect, new_counters,
     "Creates `Size` signed 64-bit counters, all zero, that processes can share. The options "
     "`atomics` and `write_concurrency` count in the same way."},
    {"counters:get(Counters, Index) -> Integer", effect, get<true>,
     "Returns the counter at `Index`, counted from 1."},
    {"counters:put(Counters, Index, Value) -> ok", effect, put<true, false>,
     "Sets the counter at `Index` to `Value`."},
    {"counters:add(Counters, Index, Amount) -> ok", effect, add<true, false, false>,
     "Adds `Amount` to the counter at `Index`."},
    {"counters:sub(Counters, Index, Amount) -> ok", effect, add<true, true, false>,
     "Subtracts `Amount` from the counter at `Index`."},
    {"counters:info(Counters) -> Map", effect, info<true>,
     "Returns the number of counters as `size`, and their `memory` in bytes."},
});

}  // namespace

NativeGroup groups::atomics() { return {"Shared storage", atomics_natives}; }

}  // namespace joist::natives
