#include "loader/jbc/term_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "loader/jbc/layout.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/map.hpp"

namespace joist::jbc {
namespace {

// A sum of weights is capped at this value, which is above any limit, and low enough to be
// multiplied by a logarithm.
constexpr std::uint64_t max_weight = std::uint64_t{1} << 56;

std::uint64_t add_weights(std::uint64_t a, std::uint64_t b) { return std::min(a + b, max_weight); }

std::int64_t unzigzag(std::uint64_t n) { return static_cast<std::int64_t>(n >> 1 ^ -(n & 1)); }

const std::uint8_t* data_of(std::string_view bytes) {
    return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

Term read_float(ByteReader& in, Arena& arena) {
    const auto value = std::bit_cast<double>(in.fixed<std::uint64_t>());
    if (!std::isfinite(value)) in.fail("a float is not finite");
    return arena.flonum(value);
}

Term read_integer(ByteReader& in, Arena& arena, bool negative) {
    const std::string_view bytes = in.text();
    const Term value = integer::from_magnitude(arena, {data_of(bytes), bytes.size()}, negative);
    if (!value.is_value()) in.fail(fmt::format("an integer has over {} bits", max_integer_bits));
    return value;
}

Term read_bitstring(ByteReader& in, Arena& arena) {
    const std::uint64_t size = in.number();
    if (size > max_bitstring_bits) {
        in.fail(fmt::format("a bitstring has over {} bits", max_bitstring_bits));
    }
    return bits::from_view(arena, {data_of(in.raw((size + 7) / 8)), 0, size});
}

}  // namespace

void TermReader::read_atoms(ByteReader& in) {
    atoms_.resize(in.count(1));
    if (atoms_.empty()) in.fail("the module has no name");
    for (Term& entry : atoms_) {
        entry = table_.intern(in.utf8_text());
        if (entry.is_value()) continue;
        in.fail(fmt::format("an atom has over {} characters, or the atom table is full",
                            max_atom_characters));
    }
}

void TermReader::read_literals(ByteReader& in) {
    key_weight_left_ = key_weight_allowed + key_weight_per_byte * in.left();
    const std::size_t count = in.count(2);
    literals_.reserve(count);
    while (literals_.size() < count) {
        const Weighed entry = read_literal(in);
        literals_.push_back({pool_.seal(entry.term), entry.weight});
    }
}

Term TermReader::atom_at(const ByteReader& in, std::uint64_t index) const {
    if (index >= atoms_.size()) in.fail(fmt::format("atom {} does not exist", index));
    return atoms_[index];
}

TermReader::Weighed TermReader::weighed(ByteReader& in) const {
    const std::uint64_t number = in.number();
    const std::uint64_t payload = number >> term_tag_bits;
    switch (static_cast<TermTag>(number % (1 << term_tag_bits))) {
    case TermTag::atom: return {atom_at(in, payload)};
    case TermTag::integer: return {Term::small(unzigzag(payload))};
    case TermTag::literal:
        if (payload < literals_.size()) return literals_[payload];
        in.fail(fmt::format("literal {} has not been defined", payload));
    case TermTag::nil: break;
    }
    if (payload != 0) in.fail(fmt::format("unknown term {}", number));
    return {Term::nil()};
}

TermReader::Weighed TermReader::read_literal(ByteReader& in) {
    const auto kind = in.fixed<std::uint8_t>();
    const std::size_t start = in.offset();
    const auto leaf = [&](Term term) {
        return Weighed{term, 1 + (in.offset() - start) / sizeof(Term)};
    };
    switch (LiteralKind{kind}) {
    case LiteralKind::cons: return read_cons(in);
    case LiteralKind::tuple: return read_tuple(in);
    case LiteralKind::map: return read_map(in);
    case LiteralKind::flonum: return leaf(read_float(in, pool_.arena()));
    case LiteralKind::positive_integer: return leaf(read_integer(in, pool_.arena(), false));
    case LiteralKind::negative_integer: return leaf(read_integer(in, pool_.arena(), true));
    case LiteralKind::bitstring: return leaf(read_bitstring(in, pool_.arena()));
    case LiteralKind::external_fun: return read_external_fun(in);
    }
    in.fail(fmt::format("unknown kind of literal {}", kind));
}

TermReader::Weighed TermReader::read_cons(ByteReader& in) {
    const Weighed head = weighed(in);
    const Weighed tail = weighed(in);
    return {pool_.arena().cons(head.term, tail.term), add_weights(head.weight + 1, tail.weight)};
}

TermReader::Weighed TermReader::read_tuple(ByteReader& in) {
    const std::size_t size = in.count(1);
    if (size > max_tuple_arity) {
        in.fail(fmt::format("a tuple has over {} elements", max_tuple_arity));
    }
    Weighed tuple{pool_.arena().box(Box::tuple, size)};
    for (Term& field : tuple.term.fields()) {
        const Weighed element = weighed(in);
        field = element.term;
        tuple.weight = add_weights(tuple.weight, element.weight);
    }
    return tuple;
}

TermReader::Weighed TermReader::read_map(ByteReader& in) {
    std::vector<map::Entry> entries(in.count(2));
    std::uint64_t lighter_keys = 0;
    std::uint64_t heaviest_key = 0;
    std::uint64_t values = 0;
    for (map::Entry& entry : entries) {
        const Weighed key = weighed(in);
        const Weighed value = weighed(in);
        entry = {key.term, value.term};
        lighter_keys = add_weights(lighter_keys, std::min(heaviest_key, key.weight));
        heaviest_key = std::max(heaviest_key, key.weight);
        values = add_weights(values, value.weight);
    }

    // The keys of a flat map are only compared, which ends with the lighter of the two.
    const bool is_flat = entries.size() <= map::max_flat_size;
    std::uint64_t keys = add_weights(lighter_keys, heaviest_key);
    const std::uint64_t cost = is_flat ? lighter_keys : keys;
    if (cost > key_weight_left_) in.fail("the keys of its maps are too large to compare");
    key_weight_left_ -= cost;

    const Term result = map::from_entries(pool_.arena(), entries);
    if (map::size(result) != entries.size()) in.fail("a map has the same key twice");
    // To compare a larger map is to sort its keys.
    if (!is_flat) keys *= 2 * std::bit_width(entries.size());
    return {result, add_weights(keys + 1, values)};
}

TermReader::Weighed TermReader::read_external_fun(ByteReader& in) {
    const Term module = term(in);
    const Term name = term(in);
    const Term arity = term(in);
    if (!module.is_atom() || !name.is_atom() || !arity.is_size() ||
        arity.size_value() > max_function_arity) {
        in.fail("a fun must be two atoms and an arity");
    }
    return {make_external_fun(pool_.arena(), module, name, arity.size_value())};
}

}  // namespace joist::jbc
