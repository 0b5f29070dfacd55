// The half of bit_syntax.hpp that takes bitstrings apart.
#include <utf8.h>

#include <array>
#include <cmath>
#include <optional>

#include "vm/term/atom.hpp"
#include "vm/term/bignum.hpp"
#include "vm/term/bit_stream.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/number.hpp"
#include "vm/term/segment_encoding.hpp"

namespace joist::bits {
namespace {

void advance(Term cursor, std::size_t size) {
    cursor.fields()[1] = Term::from_size(cursor[1].size_value() + size);
}

// The bits that a sized segment takes; empty if the size is not valid or there are too few.
[[gnu::always_inline]] inline std::optional<std::size_t> extent(View rest, Term size,
                                                                Segment segment) {
    if (size.is_size()) {
        std::size_t bits = 0;
        const bool overflows = __builtin_mul_overflow(size.size_value(), segment.unit, &bits);
        if (!overflows && bits <= rest.size) return bits;
    } else if (size == "all"_atom && segment.type == SegmentType::bits) {
        if (segment.divides(rest.size)) return rest.size;
    }
    return std::nullopt;
}

std::uint64_t load_word(View rest, std::size_t at, std::size_t size, Segment segment) {
    const std::uint64_t written = load(rest, at, size);
    return is_little(segment) ? from_little(written, size) : written;
}

std::int64_t extend_sign(std::uint64_t value, std::size_t size) {
    return static_cast<std::int64_t>(value << (word_bits - size)) >> (word_bits - size);
}

Term load_wide_integer(Arena& arena, View rest, std::size_t size, Segment segment) {
    const std::size_t count = bignum::limbs_for(size);
    const std::size_t top_size = size - (count - 1) * word_bits;
    bignum::Result result(arena, count);
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t width = i + 1 == count ? top_size : word_bits;
        const std::size_t at = is_little(segment) ? i * word_bits : size - i * word_bits - width;
        result.limbs()[i] = load_word(rest, at, width, segment);
    }
    if (!segment.is_signed) return result.finish(false);
    bignum::Limb& top = result.limbs()[count - 1];
    top = static_cast<bignum::Limb>(extend_sign(top, top_size));
    return result.finish_signed();
}

Term load_integer(Arena& arena, View rest, std::size_t size, Segment segment) {
    if (size > word_bits) {
        if (size > max_integer_bits) return Term::none();
        return load_wide_integer(arena, rest, size, segment);
    }
    const std::uint64_t value = load_word(rest, 0, size, segment);
    if (segment.is_signed && size > 0) return number::from_int64(arena, extend_sign(value, size));
    return value <= Term::small_max ? Term::from_size(value) : number::from_uint64(arena, value);
}

std::optional<double> load_float(View rest, std::size_t size, Segment segment) {
    if (size == 0) return 0.0;  // Erlang matches this size, though it cannot build it
    if (!is_float_size(size)) return std::nullopt;
    const double value = decode_float(load_word(rest, 0, size, segment), size);
    return std::isfinite(value) ? std::optional(value) : std::nullopt;
}

struct Character {
    std::uint64_t code = 0;
    std::size_t size = 0;  // in bits; zero if there is no valid character
};

Character load_utf8(View rest) {
    if (rest.size < 8) return {};
    const auto lead = static_cast<std::uint8_t>(load(rest, 0, 8));
    const auto count = static_cast<std::size_t>(std::countl_one(lead));
    if (count == 0) return {lead, 8};
    std::array<std::uint8_t, 4> bytes{};
    if (count > bytes.size() || 8 * count > rest.size) return {};
    Writer(bytes.data(), 0).put(load(rest, 0, 8 * count), 8 * count);
    if (!utf8::is_valid(bytes.data(), bytes.data() + count)) return {};
    return {utf8::unchecked::peek_next(bytes.data()), 8 * count};
}

Character load_utf16(View rest, Segment segment) {
    if (rest.size < 16) return {};
    const std::uint64_t first = load_word(rest, 0, 16, segment);
    if (is_code_point(first)) return {first, 16};
    if (!is_high_surrogate(first) || rest.size < 32) return {};
    const std::uint64_t second = load_word(rest, 16, 16, segment);
    if (!is_low_surrogate(second)) return {};
    const std::uint64_t high = (first - first_high_surrogate) << surrogate_bits;
    return {first_paired_code_point + high + (second - first_low_surrogate), 32};
}

Character load_utf32(View rest, Segment segment) {
    if (rest.size < 32) return {};
    const std::uint64_t code = load_word(rest, 0, 32, segment);
    return is_code_point(code) ? Character{code, 32} : Character{};
}

bool is_character(Segment segment) { return segment.type >= SegmentType::utf8; }

Term read_character(Term cursor, Segment segment) {
    const View rest = view(cursor);
    Character character;
    switch (segment.type) {
    case SegmentType::utf8: character = load_utf8(rest); break;
    case SegmentType::utf16: character = load_utf16(rest, segment); break;
    default: character = load_utf32(rest, segment); break;
    }
    advance(cursor, character.size);
    return character.size == 0 ? Term::none() : Term::from_size(character.code);
}

}  // namespace

Term open(Arena& arena, Term bitstring) {
    if (bitstring.kind() == Box::cursor && bitstring.is_on_heap()) return bitstring;
    const View whole = view(bitstring);
    return make_range(arena, Box::cursor, base_of(bitstring), whole.offset,
                      whole.offset + whole.size);
}

Term read(Arena& arena, Term cursor, Term size, Segment segment) {
    if (!cursor.is_on_heap()) return Term::none();
    if (is_character(segment)) return read_character(cursor, segment);
    const View rest = view(cursor);
    const std::optional<std::size_t> bits = extent(rest, size, segment);
    if (!bits) return Term::none();

    Term value = Term::none();
    if (segment.type == SegmentType::integer) {
        value = load_integer(arena, rest, *bits, segment);
    } else if (segment.type == SegmentType::bits) {
        value = part(arena, cursor, 0, *bits);
    } else if (const std::optional<double> number = load_float(rest, *bits, segment)) {
        value = arena.flonum(*number);
    }
    if (value.is_value()) advance(cursor, *bits);
    return value;
}

bool skip(Term cursor, Term size, Segment segment) {
    if (!cursor.is_on_heap()) return false;
    if (is_character(segment)) return read_character(cursor, segment).is_value();
    const View rest = view(cursor);
    const std::optional<std::size_t> bits = extent(rest, size, segment);
    if (!bits) return false;
    if (segment.type == SegmentType::flonum && !load_float(rest, *bits, segment)) return false;
    advance(cursor, *bits);
    return true;
}

bool match(Term cursor, Term expected) {
    const View rest = view(cursor);
    const View wanted = view(expected);
    if (!cursor.is_on_heap() || wanted.size > rest.size) return false;
    const bool matches = wanted.size <= word_bits
                             ? load(rest, 0, wanted.size) == load(wanted, 0, wanted.size)
                             : std::is_eq(compare({rest.data, rest.offset, wanted.size}, wanted));
    if (matches) advance(cursor, wanted.size);
    return matches;
}

}  // namespace joist::bits
