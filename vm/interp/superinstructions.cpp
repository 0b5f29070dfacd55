#include "vm/interp/superinstructions.hpp"

#include <algorithm>
#include <vector>

#include "vm/interp/ops/branches.hpp"
#include "vm/interp/ops/calls.hpp"
#include "vm/interp/ops/messages.hpp"
#include "vm/interp/ops/structures.hpp"

namespace joist {
namespace {

using namespace ops;

constexpr std::size_t longest_run = 4;

// The handlers of the parts, then zeros.
using Parts = std::array<std::uintptr_t, longest_run>;

struct Fusion {
    Parts parts;
    Handler handler;
};

// A choice of operations for one place in a run.
template <class... Ops>
struct Any {};

template <class... A, class... B>
Any<A..., B...> operator|(Any<A...>, Any<B...>);
template <class... Choices>
using Either = decltype((Choices{} | ...));

class FusionTable {
public:
    FusionTable();

    // Null if those are the parts of no superinstruction.
    Handler find(const Parts& parts) const {
        const auto found = std::ranges::lower_bound(fusions_, parts, {}, &Fusion::parts);
        return found != fusions_.end() && found->parts == parts ? found->handler : nullptr;
    }

private:
    // Adds every run that takes one operation from each choice.
    template <class... Choices>
    void fuse() {
        extend(Any<>{}, Choices{}...);
    }
    template <class... Run, class... Next, class... Later>
    void extend(Any<Run...> /*run*/, Any<Next...> /*next*/, Later... later) {
        (extend(Any<Run..., Next>{}, later...), ...);
    }
    template <class... Run>
    void extend(Any<Run...> /*run*/) {
        add({handler_of<Run>()...}, execute<Run...>);
    }
    [[gnu::noinline]] void add(std::array<Handler, longest_run> parts, Handler handler) {
        fusions_.push_back({std::bit_cast<Parts>(parts), handler});
    }

    std::vector<Fusion> fusions_;
};

template <class D, class A>
using Step = Any<Arithmetic<Plus, D, A, I>, Arithmetic<Minus, D, A, I>>;

FusionTable::FusionTable() {
    using Save = Any<Move<Y, R>, Move<Y, X>>;
    using FirstArgument = Any<Move<R, X>, Move<R, Y>, Move<R, C>>;
    using OtherArgument = Any<Move<X, R>, Move<X, X>, Move<X, Y>, Move<X, C>>;
    using AnyMove = Either<Save, FirstArgument, OtherArgument>;
    using LocalCall = Any<Call, Tail>;
    using StepFirst = Either<Step<R, R>, Step<R, X>, Step<R, Y>>;
    using StepOther = Either<Step<X, X>, Step<X, R>, Step<X, Y>>;
    using Sum = Any<Arithmetic<Plus, R, Y, R>, Arithmetic<Plus, R, R, Y>, Arithmetic<Plus, R, R, X>,
                    Arithmetic<Times, R, Y, R>, Arithmetic<Times, R, R, Y>>;
    using Built =
        Any<Cons<R, Y, R>, Cons<R, X, R>, Cons<R, R, X>, SmallTuple<R, 2>, SmallTuple<R, 3>>;
    using Bound =
        Any<IfLess<true, R, I>, IfLess<false, R, I>, IfLess<true, I, R>, IfLess<false, I, R>>;
    using Counter =
        Any<IfLess<true, X, I>, IfLess<false, X, I>, IfLess<true, I, X>, IfLess<false, I, X>,
            IfLess<true, X, X>, IfLess<false, X, X>, IfIdentical<true, X>, IfIdentical<true, R>>;
    using Element =
        Any<Field<X, R>, Field<X, X>, Field<Y, R>, Field<Y, X>, Field<R, R>, Field<R, X>>;
    using Shape = Any<TestTuple<R>, TestTuple<X>>;
    using Returns = Any<Return<R>, Return<X>, Return<C>>;

    // Setting up a call.
    fuse<AnyMove, AnyMove>();
    fuse<AnyMove, Any<Call, Tail, CallExport, TailExport>>();
    fuse<Either<Save, OtherArgument>, Either<FirstArgument, OtherArgument>, LocalCall>();
    fuse<Either<StepFirst, StepOther>, LocalCall>();
    fuse<Save, StepFirst, Any<Call>>();
    // Finishing a function.
    fuse<Either<Sum, Built>, Any<Return<R>>>();
    fuse<Either<Bound, Any<IfIdentical<false, R>, IfIdentical<false, X>>>, Returns>();
    fuse<Any<Cons<X, X, X>, Cons<X, R, X>>, Any<Tail>>();
    // The first test of a function, and the last of a loop.
    fuse<Bound, Any<Move<Y, R>>, Step<R, R>, Any<Call>>();
    fuse<Either<Bound, Counter>, Any<Loop>>();
    fuse<Either<Step<R, R>, Step<X, X>>, Any<Loop>>();
    // Taking a tuple apart.
    fuse<Element, Element>();
    fuse<Shape, Element>();
    fuse<Any<TestTuple<R>>, Any<Field<X, R>>, Any<IfIdentical<false, X>>>();
    fuse<Any<TestTuple<X>>, Any<Field<X, X>>, Any<IfIdentical<false, X>>>();
    fuse<Any<Peek<R>>, Any<TestTuple<R>>, Any<Field<X, R>>, Any<IfIdentical<false, X>>>();
    fuse<Any<Peek<X>>, Any<TestTuple<X>>, Any<Field<X, X>>, Any<IfIdentical<false, X>>>();

    std::ranges::sort(fusions_, {}, &Fusion::parts);
}

}  // namespace

void fuse_superinstructions(std::span<Word* const> operations) {
    static const FusionTable table;
    // Going forwards, the operations after each one still have their own handlers.
    for (; operations.size() >= 2; operations = operations.subspan(1)) {
        Parts parts{};
        std::size_t length = std::min(longest_run, operations.size());
        for (std::size_t i = 0; i < length; ++i) {
            parts[i] = std::bit_cast<std::uintptr_t>(operations[i]->handler);
        }
        for (; length >= 2; parts[--length] = 0) {
            if (const Handler fused = table.find(parts)) {
                operations[0]->handler = fused;
                break;
            }
        }
    }
}

}  // namespace joist
