#include "vm/interp/ops/branches.hpp"

#include "vm/interp/select/kinds.hpp"

namespace joist::select {
namespace {

using isa::Opcode;

void ordering(Emitter& out, const LinkedInstruction& in) {
    with_bool(in.site.opcode == Opcode::if_lt, [&](auto when) {
        const auto emit = [&]<class A, class B>(A a, B b) {
            out.emit(ops::IfLess<when, A, B>{out.site(in), out.label(in[2]), a, b});
        };
        if (fits_i(in[0]) && in[1].is_register()) {
            return with_register(in[1], [&](auto b) { emit(as_i(in[0]), b); });
        }
        with_pair(out, in[0], in[1], emit);
    });
}

template <bool When>
void equality(Emitter& out, const LinkedInstruction& in, bool exact) {
    const bool constant_first = !in[0].is_register();
    const isa::Operand& subject = in[constant_first ? 1 : 0];
    const isa::Operand& other = in[constant_first ? 0 : 1];
    if (subject.is_register() && is_immediate(other) && (exact || !other.term().is_small())) {
        return with_register(subject, [&]<class A>(A a) {
            out.emit(ops::IfIdentical<When, A>{out.label(in[2]), a, other.term()});
        });
    }
    if (!exact) {
        const S a = out.source(subject);
        const S b = out.source(other);
        return out.emit(ops::IfEqual<When, false, S, S>{out.site(in), out.label(in[2]), a, b});
    }
    with_pair(out, subject, other, [&]<class A, class B>(A a, B b) {
        out.emit(ops::IfEqual<When, true, A, B>{out.site(in), out.label(in[2]), a, b});
    });
}

template <TypeTest Test>
void test_one_type(Emitter& out, const LinkedInstruction& in) {
    with_bool(in.site.opcode == Opcode::if_type, [&](auto when) {
        with_subject(out, in[1], [&]<class A>(A a) {
            out.emit(ops::IfType<when, Test, A>{out.label(in[2]), a});
        });
    });
}

}  // namespace

void comparison(Emitter& out, const LinkedInstruction& in) {
    switch (in.site.opcode) {
    case Opcode::if_eq: return equality<true>(out, in, false);
    case Opcode::if_ne: return equality<false>(out, in, false);
    case Opcode::if_same: return equality<true>(out, in, true);
    case Opcode::if_not_same: return equality<false>(out, in, true);
    default: return ordering(out, in);
    }
}

void type_test(Emitter& out, const LinkedInstruction& in) {
    static constexpr auto selectors = []<std::size_t... Test>(std::index_sequence<Test...>) {
        return std::array{&test_one_type<static_cast<TypeTest>(Test)>...};
    }(std::make_index_sequence<type_test_names.size()>());
    selectors[in[0].value](out, in);
}

void test_tuple(Emitter& out, const LinkedInstruction& in) {
    const Term header = Term::header(Box::tuple, in[1].value);
    with_subject(out, in[0], [&]<class A>(A a) {
        if (in.hints.known.is_value())
            return out.emit(ops::TestRecord<A>{out.label(in[2]), a, header, in.hints.known});
        out.emit(ops::IfTuple<false, A>{out.label(in[2]), a, header});
    });
}

void test_fun(Emitter& out, const LinkedInstruction& in) {
    const bool is_usual =
        in[0].is_register() && fits_i(in[1]) && in[1].term().size_value() <= max_function_arity;
    if (!is_usual) return general_form<general::test_fun>(out, in);
    with_register(in[0], [&]<class A>(A a) {
        out.emit(ops::TestFun<A>{out.label(in[2]),
                                 static_cast<std::uint16_t>(in[1].term().size_value()), a});
    });
}

}  // namespace joist::select
