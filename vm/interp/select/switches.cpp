// A switch becomes a few tests, a jump table or a hash table.
#include <algorithm>
#include <map>

#include "vm/interp/ops/branches.hpp"
#include "vm/interp/select/kinds.hpp"
#include "vm/term/hash.hpp"

namespace joist::select {
namespace {

// Up to this many cases are tested in turn, since the tests fuse with each other and with what
// follows.
constexpr std::size_t most_tested_cases = 3;
// How many hash functions are tried.
constexpr std::size_t attempts = 8;

// For each key, the position of its label. Of cases with the same key, the first wins.
using Cases = std::map<std::uint64_t, std::size_t>;

Cases cases_of(const LinkedInstruction& in, auto key_of) {
    Cases cases;
    for (std::size_t i = 2; i < in.site.operand_count; i += 2)
        cases.emplace(key_of(in[i]).bits(), i + 1);
    return cases;
}

template <template <bool, class> class Test>
void test_in_turn(Emitter& out, const LinkedInstruction& in, const Cases& cases) {
    // In the order of the source, since that of the keys depends on addresses.
    std::map<std::size_t, Term> keys;
    for (const auto& [key, position] : cases) keys.emplace(position, Term::from_bits(key));
    const auto falling = keys.extract(in.hints.falls_to);
    with_register(in[0], [&]<class A>(A a) {
        for (const auto& [position, key] : keys)
            out.emit(Test<true, A>{out.label(in[position]), a, key});
        if (!falling.empty()) out.emit(Test<false, A>{out.label(in[1]), a, falling.mapped()});
    });
    if (falling.empty() && in.hints.falls_to != 1) out.emit(ops::Jump{out.label(in[1])});
}

struct Hashing {
    std::uint64_t multiplier;
    std::vector<std::size_t> places;  // of the cases, in their order
    std::size_t steps;                // past their first places
};

Hashing place_cases(const Cases& cases, std::uint64_t multiplier, int shift) {
    std::vector<std::pair<std::size_t, std::size_t>> firsts;
    for (const auto& [key, position] : cases)
        firsts.emplace_back(key * multiplier >> shift, firsts.size());
    std::ranges::sort(firsts);
    Hashing hashing{multiplier, std::vector<std::size_t>(cases.size()), 0};
    std::size_t free = 0;
    for (const auto& [first, number] : firsts) {
        free = std::max(free, first);
        hashing.steps += free - first;
        hashing.places[number] = free++;
    }
    return hashing;
}

template <bool ByHeader>
void hash_table(Emitter& out, const LinkedInstruction& in, const Cases& cases) {
    const int size_log = std::bit_width(cases.size()) + 1;
    const auto shift = static_cast<std::uint8_t>(64 - size_log);
    Hashing best = place_cases(cases, scramble(1) | 1, shift);
    for (std::size_t attempt = 2; attempt <= attempts && best.steps != 0; ++attempt) {
        Hashing other = place_cases(cases, scramble(attempt) | 1, shift);
        if (other.steps < best.steps) best = std::move(other);
    }
    // The size does not depend on the keys, which hold addresses.
    std::vector<ops::Case> table((std::size_t{1} << size_log) + cases.size(),
                                 {ops::Switch<ByHeader, R>::no_key, out.label(in[1])});
    std::size_t number = 0;
    for (const auto& [key, position] : cases)
        table[best.places[number++]] = {key, out.label(in[position])};
    with_subject(out, in[0], [&]<class A>(A a) {
        out.emit(ops::Switch<ByHeader, A>{best.multiplier, out.label(in[1]), shift, a});
    });
    out.append(std::span<const ops::Case>(table));
}

// Small integers that fill a quarter of their range. Negative keys sort last, so they make the
// range too wide unless all the keys are negative.
bool is_dense(const Cases& cases) {
    const auto is_small = [](const auto& entry) { return Term::from_bits(entry.first).is_small(); };
    return !cases.empty() && std::ranges::all_of(cases, is_small) &&
           (cases.rbegin()->first - cases.begin()->first) >> Term::small_shift < 4 * cases.size();
}

void jump_table(Emitter& out, const LinkedInstruction& in, const Cases& cases) {
    const std::uint64_t lowest = cases.begin()->first;
    const auto index = [lowest](std::uint64_t key) { return (key - lowest) >> Term::small_shift; };
    std::vector<Label> table(index(cases.rbegin()->first) + 1, out.label(in[1]));
    for (const auto& [key, position] : cases) table[index(key)] = out.label(in[position]);
    with_subject(out, in[0], [&]<class A>(A a) {
        const auto count = static_cast<std::uint32_t>(table.size());
        out.emit(ops::JumpTable<A>{Term::from_bits(lowest), out.label(in[1]), count, a});
    });
    out.append(std::span<const Label>(table));
}

bool is_short(const LinkedInstruction& in, const Cases& cases) {
    return in[0].is_register() && cases.size() <= most_tested_cases;
}

}  // namespace

void switch_value(Emitter& out, const LinkedInstruction& in) {
    for (std::size_t i = 2; i < in.site.operand_count; i += 2) {
        if (!is_immediate(in[i])) return general_form<general::switch_value>(out, in);
    }
    const Cases cases = cases_of(in, [](const isa::Operand& key) { return key.term(); });
    if (is_short(in, cases)) return test_in_turn<ops::IfIdentical>(out, in, cases);
    is_dense(cases) ? jump_table(out, in, cases) : hash_table<false>(out, in, cases);
}

void switch_arity(Emitter& out, const LinkedInstruction& in) {
    const Cases cases =
        cases_of(in, [](const isa::Operand& size) { return Term::header(Box::tuple, size.value); });
    is_short(in, cases) ? test_in_turn<ops::IfTuple>(out, in, cases)
                        : hash_table<true>(out, in, cases);
}

}  // namespace joist::select
