// lists:sort/1: a stable sort that yields. A long list is sorted in runs, one a slice, and the runs
// are then merged. Runs are kept in descending order, so that consing makes the result ascend.
#include <vector>

#include "vm/assert.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

// Elements; sorting this many takes a few hundred microseconds.
constexpr std::size_t run_length = 4096;

std::weak_ordering order(Term a, Term b) {
    if (a.is_small() && b.is_small()) return a.small_value() <=> b.small_value();
    return compare(a, b);
}

void charge_comparisons(Context& context, std::size_t elements, std::size_t among) {
    context.charge(elements * static_cast<std::size_t>(std::bit_width(among)));
}

// The arguments are the runs, latest first, and the elements already merged.
Result merge_runs(Context& context, Args args) {
    std::vector<Term> runs;
    for (Term rest = args[0]; rest.is_cons(); rest = rest.tail()) runs.push_back(rest.head());
    JOIST_ASSERT(std::ranges::all_of(runs, &Term::is_cons));
    std::vector<std::size_t> queue;
    for (std::size_t i = 0; i < runs.size(); ++i) queue.push_back(i);
    const auto waits_for = [&](std::size_t a, std::size_t b) {
        const auto heads = order(runs[a].head(), runs[b].head());
        return heads == 0 ? a > b : heads < 0;
    };
    std::ranges::make_heap(queue, waits_for);

    Term merged = args[1];
    const std::size_t batch = std::max(run_length, runs.size());
    for (std::size_t i = 0; i < batch && !queue.empty(); ++i) {
        std::ranges::pop_heap(queue, waits_for);
        Term& run = runs[queue.back()];
        merged = context.heap().cons(run.head(), merged);
        run = run.tail();
        if (run.is_nil()) {
            queue.pop_back();
        } else {
            std::ranges::push_heap(queue, waits_for);
        }
    }
    charge_comparisons(context, batch, runs.size());
    if (queue.empty()) return merged;
    std::erase(runs, Term::nil());
    return context.resume(merge_runs, {context.heap().list(runs), merged});
}

// The arguments are the elements not yet seen, and the runs so far.
Result make_runs(Context& context, Args args) {
    std::vector<Term> run;
    Term rest = args[0];
    for (; rest.is_cons() && run.size() < run_length; rest = rest.tail())
        run.push_back(rest.head());
    if (!rest.is_list()) return context.error("function_clause"_atom);
    std::ranges::stable_sort(run, [](Term a, Term b) { return order(a, b) < 0; });
    charge_comparisons(context, run.size(), run.size());

    Arena& heap = context.heap();
    const bool is_only_run = rest.is_nil() && args[1].is_nil();
    if (!is_only_run) std::ranges::reverse(run);
    const Term sorted = make_list(heap, run.size(), [&](std::size_t i) { return run[i]; });
    if (is_only_run) return sorted;
    const Term runs = heap.cons(sorted, args[1]);
    if (rest.is_cons()) return context.resume(make_runs, {rest, runs});
    return context.resume(merge_runs, {runs, Term::nil()});
}

constexpr auto list_sorting_natives = std::to_array<Native>({
    {"lists:sort(List) -> Sorted", NativeKind::pure, with_default<make_runs, Term::nil()>,
     "Sorts `List` in ascending order. Elements that compare equal keep their order."},
});

}  // namespace

NativeGroup groups::list_sorting() { return {"Lists, tuples and maps", list_sorting_natives}; }

}  // namespace joist::natives
