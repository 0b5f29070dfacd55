#include "vm/interp/ops/branches.hpp"

#include <algorithm>
#include <map>

#include "vm/interp/select/kinds.hpp"

namespace joist::select {
namespace {

using isa::Opcode;

// A table is worth it from this many cases, if at least a quarter of its entries are cases.
constexpr std::size_t least_table_cases = 4;

bool is_immediate(const isa::Operand& operand) {
    return operand.kind == Kind::constant && operand.term().is_immediate();
}

// A test of a constant is rare enough to share one handler for all types and kinds.
void with_subject(Emitter& out, const isa::Operand& operand, auto use) {
    if (operand.is_register()) return with_register(operand, use);
    use(out.source(operand));
}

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

// Sorted by key. Of cases with the same key, the first wins.
std::vector<ops::Case> cases_of(const Emitter& out, const LinkedInstruction& in, auto key_of) {
    std::map<std::uint64_t, Label> targets;
    for (std::size_t i = 2; i < in.site.operand_count; i += 2) {
        targets.emplace(key_of(in[i]).bits(), out.label(in[i + 1]));
    }
    std::vector<ops::Case> cases;
    cases.reserve(targets.size());
    for (const auto& [key, target] : targets) cases.push_back({key, target});
    return cases;
}

template <bool ByHeader>
void search(Emitter& out, const LinkedInstruction& in, const std::vector<ops::Case>& cases) {
    with_subject(out, in[0], [&]<class A>(A a) {
        const auto count = static_cast<std::uint32_t>(cases.size());
        out.emit(ops::Switch<ByHeader, A>{out.label(in[1]), count, a});
    });
    out.append(std::span(cases));
}

// Negative keys sort last, so they make the range too wide unless all the keys are negative.
bool is_dense(const std::vector<ops::Case>& cases) {
    const auto is_small = [](const ops::Case& c) { return Term::from_bits(c.key).is_small(); };
    return cases.size() >= least_table_cases && std::ranges::all_of(cases, is_small) &&
           (cases.back().key - cases.front().key) >> Term::small_shift < 4 * cases.size();
}

void jump_table(Emitter& out, const LinkedInstruction& in, const std::vector<ops::Case>& cases) {
    const std::uint64_t lowest = cases.front().key;
    const auto index = [lowest](const ops::Case& c) {
        return (c.key - lowest) >> Term::small_shift;
    };
    std::vector<Label> table(index(cases.back()) + 1, out.label(in[1]));
    for (const ops::Case& c : cases) table[index(c)] = c.target;
    with_subject(out, in[0], [&]<class A>(A a) {
        const auto count = static_cast<std::uint32_t>(table.size());
        out.emit(ops::JumpTable<A>{Term::from_bits(lowest), out.label(in[1]), count, a});
    });
    out.append(std::span<const Label>(table));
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
    with_subject(out, in[0], [&]<class A>(A a) {
        out.emit(ops::TestTuple<A>{out.label(in[2]), a, Term::header(Box::tuple, in[1].value)});
    });
}

void switch_value(Emitter& out, const LinkedInstruction& in) {
    for (std::size_t i = 2; i < in.site.operand_count; i += 2) {
        if (!is_immediate(in[i])) return general_form<general::switch_value>(out, in);
    }
    const auto cases = cases_of(out, in, [](const isa::Operand& key) { return key.term(); });
    if (is_dense(cases)) return jump_table(out, in, cases);
    search<false>(out, in, cases);
}

void switch_arity(Emitter& out, const LinkedInstruction& in) {
    const auto header = [](const isa::Operand& size) {
        return Term::header(Box::tuple, size.value);
    };
    search<true>(out, in, cases_of(out, in, header));
}

}  // namespace joist::select
