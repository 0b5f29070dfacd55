// The half of bit_syntax.hpp that makes bitstrings.
#include <utf8.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "vm/term/atom.hpp"
#include "vm/term/bignum.hpp"
#include "vm/term/bit_stream.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/number.hpp"
#include "vm/term/print.hpp"
#include "vm/term/segment_encoding.hpp"

namespace joist::bits {
namespace {

constexpr std::size_t max_bytes = max_bitstring_bits / 8;

// Sizes are measured as small integers, so that none() and too_large() can stand in their place.
Term stated_size(const Piece& piece) {
    if (!piece.size.is_size()) {
        return piece.size.is(Box::positive_big) ? Term::too_large() : Term::none();
    }
    static_assert(max_bitstring_bits <= Term::small_max / Segment::max_unit);
    if (piece.size.size_value() > max_bitstring_bits) return Term::too_large();
    return Term::from_size(piece.size.size_value() * piece.segment.unit);
}

Term measure_float(const Piece& piece) {
    const Term size = stated_size(piece);
    if (!size.is_small()) return size;
    return is_float_size(size.size_value()) && number::to_double(piece.value) ? size : Term::none();
}

Term measure_bits(const Piece& piece) {
    if (!piece.value.is_bitstring()) return Term::none();
    const std::size_t available = view(piece.value).size;
    if (piece.size == "all"_atom) {
        return piece.segment.divides(available) ? Term::from_size(available) : Term::none();
    }
    const Term size = stated_size(piece);
    return size.is_small() && size.size_value() > available ? Term::none() : size;
}

Term measure_character(const Piece& piece) {
    if (!piece.value.is_size() || !is_code_point(piece.value.size_value())) return Term::none();
    const std::size_t code = piece.value.size_value();
    if (piece.segment.type == SegmentType::utf32 || code >= first_paired_code_point) {
        return Term::from_size(32);
    }
    if (piece.segment.type == SegmentType::utf16) return Term::from_size(16);
    if (code < 0x80) return Term::from_size(8);
    return Term::from_size(code < 0x800 ? 16 : 24);
}

Term measure(const Piece& piece) {
    switch (piece.segment.type) {
    case SegmentType::integer: return piece.value.is_integer() ? stated_size(piece) : Term::none();
    case SegmentType::flonum: return measure_float(piece);
    case SegmentType::bits: return measure_bits(piece);
    default: return measure_character(piece);
    }
}

void put_word(Writer& out, std::uint64_t value, std::size_t size, Segment segment) {
    out.put(is_little(segment) ? to_little(value, size) : value, size);
}

void put_wide_integer(Writer& out, Term value, std::size_t size, Segment segment) {
    const bignum::TwosComplement limbs(value);
    const std::size_t whole = size / word_bits;
    if (is_little(segment)) {
        for (std::size_t i = 0; i < whole; ++i) put_word(out, limbs[i], word_bits, segment);
        put_word(out, limbs[whole], size % word_bits, segment);
    } else {
        out.put(limbs[whole], size % word_bits);
        for (std::size_t i = whole; i > 0; --i) out.put(limbs[i - 1], word_bits);
    }
}

void put_utf8(Writer& out, std::size_t code) {
    std::array<std::uint8_t, 4> bytes{};
    const std::uint8_t* end = utf8::unchecked::append(static_cast<char32_t>(code), bytes.data());
    out.put(View{bytes.data(), 0, 8 * static_cast<std::size_t>(end - bytes.data())});
}

void put_utf16(Writer& out, std::size_t code, Segment segment) {
    if (code >= first_paired_code_point) {
        code -= first_paired_code_point;
        put_word(out, first_high_surrogate + (code >> surrogate_bits), 16, segment);
        code = first_low_surrogate + code % (1U << surrogate_bits);
    }
    put_word(out, code, 16, segment);
}

// The piece has been measured, so it is valid.
void put_piece(Writer& out, const Piece& piece) {
    const auto [value, count, segment] = piece;
    const std::size_t size = count.size_value() * segment.unit;
    switch (segment.type) {
    case SegmentType::integer:
        if (value.is_small() && size <= word_bits) {
            put_word(out, static_cast<std::uint64_t>(value.small_value()), size, segment);
        } else {
            put_wide_integer(out, value, size, segment);
        }
        break;
    case SegmentType::flonum:
        put_word(out, encode_float(number::to_double(value).value_or(0), size), size, segment);
        break;
    case SegmentType::bits: {
        const View source = view(value);
        out.put(View{source.data, source.offset, count.is_small() ? size : source.size});
        break;
    }
    case SegmentType::utf8: put_utf8(out, value.size_value()); break;
    case SegmentType::utf16: put_utf16(out, value.size_value(), segment); break;
    case SegmentType::utf32: put_word(out, value.size_value(), 32, segment); break;
    }
}

bool is_whole_bitstring(const Piece& piece) {
    return piece.segment.type == SegmentType::bits && piece.size == "all"_atom;
}

// What is wrong with a piece that has no measure, and the term at fault.
std::pair<Term, Term> fault_of(const Piece& piece) {
    const SegmentType type = piece.segment.type;
    if (type >= SegmentType::utf8) return {"type"_atom, piece.value};
    const bool is_whole = is_whole_bitstring(piece);
    if (!piece.size.is_value()) return {"size"_atom, "all"_atom};  // see computed_size()
    if (!is_whole && !stated_size(piece).is_small()) return {"size"_atom, piece.size};
    if (type == SegmentType::bits && piece.value.is_bitstring())
        return {is_whole ? "unit"_atom : "short"_atom, piece.value};
    if (type != SegmentType::flonum || !piece.value.is_number()) return {"type"_atom, piece.value};
    if (!number::to_double(piece.value)) return {"no_float"_atom, piece.value};
    return {"invalid"_atom, stated_size(piece)};
}

// A small term with shared parts can print as gibibytes, so the room for it is asked for in steps.
bool print_within(Arena& arena, std::string& text, Term term, std::size_t most) {
    constexpr std::size_t first_room = std::size_t{1} << 22;
    const std::size_t start = text.size();
    for (std::size_t room = first_room; start + room < most; room *= 4) {
        if (print(text, term, start + room)) return true;
        text.resize(start);
        arena.foresee(4 * room);
    }
    return print(text, term, most);
}

}  // namespace

Term blame(Arena& arena, std::span<const Piece> pieces) {
    constexpr std::array type_names{"integer"_atom, "float"_atom, "binary"_atom,
                                    "utf8"_atom,    "utf16"_atom, "utf32"_atom};
    for (std::size_t i = 0; i < pieces.size(); ++i) {
        if (measure(pieces[i]).is_small()) continue;
        const auto [fault, culprit] = fault_of(pieces[i]);
        const Term type = type_names[static_cast<std::size_t>(pieces[i].segment.type)];
        return arena.tuple({Term::from_size(i + 1), type, fault, culprit});
    }
    return Term::none();
}

Term build(Arena& arena, std::span<const Piece> pieces) {
    std::size_t total = 0;
    for (const Piece& piece : pieces) {
        const Term size = measure(piece);
        if (!size.is_small()) return size;
        total += size.size_value();
        if (total > max_bitstring_bits) return Term::too_large();
    }
    const bool appends = !pieces.empty() && is_whole_bitstring(pieces[0]);
    if (appends && total == view(pieces[0].value).size) {
        return part(arena, pieces[0].value, 0, total);
    }
    Blank blank = appends ? extend(arena, pieces[0].value, total) : allocate(arena, total);
    for (const Piece& piece : pieces.subspan(appends ? 1 : 0)) put_piece(blank.writer, piece);
    return blank.bitstring;
}

Term format(Arena& arena, std::span<const Term> parts) {
    std::size_t verbatim = 0;
    for (const Term term : parts) {
        if (is_binary(term)) verbatim += view(term).size / 8;
        if (verbatim > max_bytes) return Term::too_large();
    }
    effort::expect(verbatim / sizeof(Term));
    arena.foresee(verbatim);
    std::string text;
    text.reserve(verbatim);
    for (const Term term : parts) {
        if (is_binary(term)) {
            append_bytes(text, view(term));
            verbatim -= view(term).size / 8;
        } else if (!print_within(arena, text, term, max_bytes - verbatim)) {
            return Term::too_large();
        }
    }
    return from_bytes(arena, text);
}

}  // namespace joist::bits
