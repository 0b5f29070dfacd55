#include "vm/interp/ops/maps.hpp"

#include "vm/interp/select/kinds.hpp"
#include "vm/term/compare.hpp"

namespace joist::select {
namespace {

constexpr std::size_t first_key = 3;

// The maps that it makes all share their keys.
void make_flat_map(Emitter& out, const LinkedInstruction& in, Term shape) {
    std::vector<S> fields;
    for (const Term field : shape.fields())
        fields.push_back(out.source(isa::Operand::constant(field)));
    for (std::size_t i = first_key; i < in.site.operand_count; i += 2) {
        const std::span<const Term> keys = map::flat_keys(shape);
        const auto key =
            std::ranges::find_if(keys, [&](Term other) { return same(other, in[i].term()); });
        fields[1 + static_cast<std::size_t>(key - keys.begin())] = out.source(in[i + 1]);
    }
    with_register(in[0], [&]<class D>(D d) {
        out.emit(ops::MakeBox<general::map_put, D>{out.site(in), d, *shape.words()});
    });
    out.append(std::span<const S>(fields));
}

template <SlowPath Slow>
void change_map(Emitter& out, const LinkedInstruction& in) {
    std::vector<ops::NewValue> changes;
    for (std::size_t i = first_key; i < in.site.operand_count; i += 2) {
        if (!is_immediate(in[i])) return general_form<Slow>(out, in);
        changes.push_back({in[i].term(), out.source(in[i + 1])});
    }
    if (!in[1].is_register()) return general_form<Slow>(out, in);
    with_register(in[0], [&]<class D>(D d) {
        with_register(in[1], [&]<class A>(A a) {
            out.emit(ops::MapUpdate<Slow, D, A>{out.site(in),
                                                static_cast<std::uint32_t>(changes.size()), d, a});
        });
    });
    out.append(std::span<const ops::NewValue>(changes));
}

}  // namespace

void map_get(Emitter& out, const LinkedInstruction& in) {
    if (!in[1].is_register() || !(in[2].is_register() || is_immediate(in[2])) ||
        in[3].kind == Kind::absent)
        return general_form<general::map_get>(out, in);
    with_register(in[0], [&]<class D>(D d) {
        with_register(in[1], [&]<class A>(A a) {
            with_source(in[2], [&]<class K>(K key) {
                out.emit(ops::MapGet<D, A, K>{out.site(in), out.label(in[3]), d, a, key});
            });
        });
    });
}

void map_put(Emitter& out, const LinkedInstruction& in) {
    if (in.hints.known.is_value()) return make_flat_map(out, in, in.hints.known);
    change_map<general::map_put>(out, in);
}

void map_update(Emitter& out, const LinkedInstruction& in) {
    change_map<general::map_update>(out, in);
}

}  // namespace joist::select
