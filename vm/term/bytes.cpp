#include "vm/term/bytes.hpp"

#include <utf8.h>

#include <algorithm>

#include "vm/term/bit_stream.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/list_building.hpp"

namespace joist {

std::uint32_t odd_bits(bits::View view) {
    const std::size_t count = view.size % 8;
    return static_cast<std::uint32_t>(bits::load(view, view.size - count, count));
}

std::optional<ByteRange> byte_range(Term binary, Term start, Term length) {
    if (!bits::is_binary(binary) || !start.is_size() || !length.is_small()) return std::nullopt;
    const std::int64_t other_end = start.small_value() + length.small_value();
    if (other_end < 0) return std::nullopt;
    const std::size_t first = std::min(start.size_value(), static_cast<std::size_t>(other_end));
    const std::size_t end = std::max(start.size_value(), static_cast<std::size_t>(other_end));
    if (end > byte_count(binary)) return std::nullopt;
    return ByteRange{first, end - first};
}

BlankBinary blank_binary(Arena& arena, std::size_t size) {
    const Term binary = bits::allocate(arena, 8 * size).bitstring;
    return {binary, bits::base_data(bits::base_of(binary))};
}

Term byte_list(Arena& arena, std::string_view bytes, Term tail) {
    const auto byte = [&](std::size_t i) {
        return Term::small(static_cast<std::uint8_t>(bytes[i]));
    };
    return make_list(arena, bytes.size(), byte, tail);
}

Term character_list(Arena& arena, std::string_view text) {
    ListBuilder characters(arena);
    for (const auto* at = text.begin(); at != text.end();) {
        characters.add(Term::small(utf8::unchecked::next(at)));
    }
    return characters.finish();
}

std::optional<std::string> text_of_byte_list(Term list) {
    std::string text;
    for (effort::Meter meter; list.is_cons() && is_byte(list.head()); list = list.tail()) {
        meter.add();
        text += static_cast<char>(list.head().size_value());
    }
    if (!list.is_nil()) return std::nullopt;
    return text;
}

std::optional<std::string> text_of_binary(Term binary) {
    if (!bits::is_binary(binary)) return std::nullopt;
    effort::expect(byte_count(binary));
    return std::string(Bytes(binary).text());
}

std::optional<std::string> text_of_characters(Term list) {
    std::string text;
    for (effort::Meter meter; list.is_cons() && is_character(list.head()); list = list.tail()) {
        meter.add();
        append_utf8(text, list.head().size_value());
    }
    return list.is_nil() ? std::optional(text) : std::nullopt;
}

Term foreign_character_list(Arena& arena, const std::string& bytes) {
    return character_list(arena, utf8::replace_invalid(bytes));
}

}  // namespace joist
