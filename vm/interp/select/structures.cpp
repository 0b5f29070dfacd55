#include "vm/interp/ops/structures.hpp"

#include "vm/interp/select/kinds.hpp"

namespace joist::select {
namespace {

template <std::size_t Size>
void small_tuple(Emitter& out, const LinkedInstruction& in) {
    std::array<S, Size> elements{};
    for (std::size_t i = 0; i < Size; ++i) elements[i] = out.source(in[i + 1]);
    with_register(in[0], [&]<class D>(D d) {
        out.emit(ops::SmallTuple<D, Size>{out.site(in), d, elements});
    });
}

void pair(Emitter& out, const LinkedInstruction& in) {
    with_register(in[0], [&]<class D>(D d) {
        with_source(in[1], [&]<class A>(A a) {
            with_source(in[2],
                        [&]<class B>(B b) { out.emit(ops::Pair<D, A, B>{out.site(in), d, a, b}); });
        });
    });
}

template <SlowPath Slow>
void make_box(Emitter& out, const LinkedInstruction& in, Box kind) {
    std::vector<S> fields;
    for (const isa::Operand& field : in.site.operands().subspan(1))
        fields.push_back(out.source(field));
    with_register(in[0], [&]<class D>(D d) {
        out.emit(ops::MakeBox<Slow, D>{out.site(in), d, Term::header(kind, fields.size())});
    });
    out.append(std::span<const S>(fields));
}

}  // namespace

void move(Emitter& out, const LinkedInstruction& in) {
    with_register(in[0], [&]<class D>(D d) {
        with_source(in[1], [&]<class A>(A a) { out.emit(ops::Move<D, A>{d, a}); });
    });
}

void swap(Emitter& out, const LinkedInstruction& in) {
    with_register(in[0], [&]<class A>(A a) {
        with_register(in[1], [&]<class B>(B b) { out.emit(ops::Swap<A, B>{a, b}); });
    });
}

void cons(Emitter& out, const LinkedInstruction& in) {
    with_register(in[0], [&]<class D>(D d) {
        with_source(in[1], [&]<class H>(H head) {
            with_source(in[2], [&]<class T>(T tail) {
                out.emit(ops::Cons<D, H, T>{out.site(in), d, head, tail});
            });
        });
    });
}

void uncons(Emitter& out, const LinkedInstruction& in) {
    if (!in[2].is_register()) return general_form<general::uncons>(out, in);
    with_register(in[0], [&]<class H>(H head) {
        with_register(in[1], [&]<class T>(T tail) {
            with_register(in[2], [&]<class A>(A a) {
                if (in[3].kind == Kind::absent)
                    return out.emit(ops::CheckedUncons<H, T, A>{out.site(in), head, tail, a});
                out.emit(ops::Uncons<H, T, A>{out.label(in[3]), head, tail, a});
            });
        });
    });
}

void tuple(Emitter& out, const LinkedInstruction& in) {
    switch (in.site.operand_count - 1) {
    case 2: return pair(out, in);
    case 3: return small_tuple<3>(out, in);
    case 4: return small_tuple<4>(out, in);
    default: return make_box<general::tuple>(out, in, Box::tuple);
    }
}

void field(Emitter& out, const LinkedInstruction& in) {
    if (!in[1].is_register()) return general_form<general::field>(out, in);
    const auto index = static_cast<std::uint32_t>(in[2].value);
    with_register(in[0], [&]<class D>(D d) {
        with_register(in[1], [&]<class A>(A a) {
            if (in.hints.is_proved) return out.emit(ops::Field<D, A>{index, d, a});
            out.emit(ops::CheckedField<D, A>{out.site(in), index, d, a});
        });
    });
}

void with_fields(Emitter& out, const LinkedInstruction& in) {
    if (!in[1].is_register() || in.site.operand_count == 3)
        return general_form<general::with_fields>(out, in);
    std::vector<ops::NewField> fields;
    for (std::size_t i = 3; i < in.site.operand_count; i += 2)
        fields.push_back({static_cast<std::uint32_t>(in[i].value), out.source(in[i + 1])});
    const std::uint32_t highest = std::ranges::max(fields, {}, &ops::NewField::index).index;
    with_register(in[0], [&]<class D>(D d) {
        with_register(in[1], [&]<class A>(A a) {
            out.emit(ops::WithFields<D, A>{out.site(in), static_cast<std::uint32_t>(fields.size()),
                                           highest, d, a});
        });
    });
    out.append(std::span<const ops::NewField>(fields));
}

void closure(Emitter& out, const LinkedInstruction& in) {
    make_box<general::closure>(out, in, Box::closure);
}

}  // namespace joist::select
