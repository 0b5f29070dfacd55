#include "vm/interp/ops/guards.hpp"

#include "vm/interp/select/kinds.hpp"

namespace joist::select {
namespace {

constexpr std::size_t first_argument = 3;

template <class Function>
void of_one(Emitter& out, const LinkedInstruction& in) {
    if (!in[first_argument].is_register()) return general_form<general::guard>(out, in);
    with_register(in[first_argument], [&]<class A>(A a) {
        with_register(in[0], [&]<class D>(D d) {
            out.emit(ops::GuardOfOne<Function, D, A>{out.site(in), d, a});
        });
    });
}

template <TypeTest Test>
void type_test_of(Emitter& out, const LinkedInstruction& in) {
    const S a = out.source(in[first_argument]);
    with_register(in[0], [&]<class D>(D d) {
        out.emit(ops::GuardOfOne<ops::IsType<Test>, D, S>{out.site(in), d, a});
    });
}

// X registers get their own types.
void with_argument(Emitter& out, const isa::Operand& operand, auto use) {
    if (operand.kind != Kind::x) return use(out.source(operand));
    if (operand.value == 0) return use(R{});
    use(X{static_cast<std::uint16_t>(operand.value * sizeof(Term))});
}

template <class Function, bool Swaps = false>
void guard_of_two(Emitter& out, const LinkedInstruction& in) {
    with_argument(out, in[first_argument + (Swaps ? 1 : 0)], [&]<class A>(A a) {
        with_argument(out, in[first_argument + (Swaps ? 0 : 1)], [&]<class B>(B b) {
            with_register(in[0], [&]<class D>(D d) {
                out.emit(ops::GuardOfTwo<Function, D, A, B>{out.site(in), d, a, b});
            });
        });
    });
}

template <class Function>
void rare_of_two(Emitter& out, const LinkedInstruction& in) {
    const S a = out.source(in[first_argument]);
    const S b = out.source(in[first_argument + 1]);
    with_register(in[0], [&]<class D>(D d) {
        out.emit(ops::GuardOfTwo<Function, D, S, S>{out.site(in), d, a, b});
    });
}

struct Inlined {
    Term name;
    std::uint32_t arity;
    Selector* select;
};

constexpr auto inlined = std::to_array<Inlined>({
    {"tuple_size"_atom, 1, of_one<ops::TupleSize>},
    {"size"_atom, 1, of_one<ops::TupleSize>},
    {"map_size"_atom, 1, of_one<ops::MapSize>},
    {"byte_size"_atom, 1, of_one<ops::BitstringSize<8>>},
    {"bit_size"_atom, 1, of_one<ops::BitstringSize<1>>},
    {"length"_atom, 1, of_one<ops::Length>},
    {"abs"_atom, 1, of_one<ops::Absolute>},
    {"not"_atom, 1, of_one<ops::Not>},
    {"is_atom"_atom, 1, type_test_of<TypeTest::atom>},
    {"is_integer"_atom, 1, type_test_of<TypeTest::integer>},
    {"is_list"_atom, 1, type_test_of<TypeTest::list>},
    {"is_tuple"_atom, 1, type_test_of<TypeTest::tuple>},
    {"element"_atom, 2, guard_of_two<ops::Element>},
    {"<"_atom, 2, guard_of_two<ops::Less<true>>},
    {">="_atom, 2, guard_of_two<ops::Less<false>>},
    {">"_atom, 2, guard_of_two<ops::Less<true>, true>},
    {"=<"_atom, 2, guard_of_two<ops::Less<false>, true>},
    {"=:="_atom, 2, rare_of_two<ops::Equal<true>>},
    {"=="_atom, 2, rare_of_two<ops::Equal<true>>},
    {"=/="_atom, 2, rare_of_two<ops::Equal<false>>},
    {"/="_atom, 2, rare_of_two<ops::Equal<false>>},
    {"min"_atom, 2, rare_of_two<ops::Extreme<false>>},
    {"max"_atom, 2, rare_of_two<ops::Extreme<true>>},
    {"and"_atom, 2, rare_of_two<ops::Logical<false>>},
    {"or"_atom, 2, rare_of_two<ops::Logical<true>>},
});

}  // namespace

void guard(Emitter& out, const LinkedInstruction& in) {
    const Export& target = *address_in<Export>(in[1]);
    for (const Inlined& native : inlined) {
        if (target.name == native.name && target.arity == native.arity &&
            target.module == "erlang"_atom)
            return native.select(out, in);
    }
    general_form<general::guard>(out, in);
}

}  // namespace joist::select
