#include "vm/interp/fusion/fusion.hpp"

namespace joist {
namespace {

using namespace ops;

// A choice of operations for one place in a run.
template <class... Ops>
struct Any {};

template <class... A, class... B>
Any<A..., B...> operator|(Any<A...>, Any<B...>);
template <class... Choices>
using Either = decltype((Choices{} | ...));

class Families {
public:
    Families();

    std::vector<Fusion> members;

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
        add(fusion<Run...>);
    }
    [[gnu::noinline]] void add(const Fusion& member) { members.push_back(member); }
};

template <class D, class A>
using Step = Any<Arithmetic<Plus, D, A, I>, Arithmetic<Minus, D, A, I>>;

template <class Operator>
using OfFloats = Any<FloatArithmetic<Operator, F, F, F>, FloatArithmetic<Operator, F, F, Boxed<X>>,
                     FloatArithmetic<Operator, F, F, Boxed<Y>>,
                     FloatArithmetic<Operator, F, Boxed<X>, Boxed<X>>>;

Families::Families() {
    using Save = Any<Move<Y, R>, Move<Y, X>>;
    using FirstArgument = Any<Move<R, X>, Move<R, Y>, Move<R, C>>;
    using OtherArgument = Any<Move<X, R>, Move<X, X>, Move<X, Y>, Move<X, C>>;
    using AnyMove = Either<Save, FirstArgument, OtherArgument>;
    using LocalCall = Any<Call, Tail>;
    using StepFirst = Either<Step<R, R>, Step<R, X>, Step<R, Y>>;
    using StepOther = Either<Step<X, X>, Step<X, R>, Step<X, Y>>;
    using Sum =
        Any<Arithmetic<Plus, R, R, Y>, Arithmetic<Plus, R, R, X>, Arithmetic<Times, R, R, Y>>;
    using Built = Any<Cons<R, Y, R>, Cons<R, X, R>, Cons<R, R, X>, SmallTuple<R, 3>>;
    using Bound =
        Any<IfLess<true, R, I>, IfLess<false, R, I>, IfLess<true, I, R>, IfLess<false, I, R>>;
    using Counter =
        Any<IfLess<true, X, I>, IfLess<false, X, I>, IfLess<true, I, X>, IfLess<false, I, X>,
            IfLess<true, X, X>, IfLess<false, X, X>, IfIdentical<true, X>, IfIdentical<true, R>>;
    using Element =
        Any<Field<X, R>, Field<X, X>, Field<Y, R>, Field<Y, X>, Field<R, R>, Field<R, X>>;
    using Shape = Any<IfTuple<false, R>, IfTuple<false, X>, TestRecord<R>, TestRecord<X>>;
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
    fuse<Any<Peek<R>, Peek<X>>, Shape>();

#ifdef JOIST_EVERY_FUSION
    // Arithmetic, which library code has little of.
    using Formula =
        Either<StepOther, Any<Arithmetic<Minus, R, R, I>, Arithmetic<Plus, X, X, X>,
                              Arithmetic<Plus, X, R, X>, Arithmetic<Plus, X, X, Y>,
                              Arithmetic<Minus, X, X, X>, Arithmetic<Times, X, X, I>,
                              Arithmetic<Times, X, X, X>, Arithmetic<Remainder, X, X, I>>>;
    using Before = Any<IfIdentical<false, R>, IfIdentical<false, X>, IfLess<false, X, R>,
                       IfLess<false, R, X>, IfLess<false, X, X>, Field<X, R>, Field<X, X>,
                       Field<X, Y>, Uncons<X, R, R>, Move<Y, R>, Move<Y, X>>;
    fuse<Either<Formula, Before>, Formula>();
    fuse<Formula, Either<Save, Any<Move<R, X>, Move<X, X>, Move<X, Y>, Tail>>>();
    using Floats = Either<OfFloats<Times>, OfFloats<Plus>, OfFloats<Minus>>;
    fuse<Floats, Floats>();
#endif
}

}  // namespace

std::vector<Fusion> fusions_by_family() { return Families().members; }

}  // namespace joist
