#include "vm/natives/bytes.hpp"

#include <utf8.h>

#include <algorithm>

#include "vm/natives/list_building.hpp"

namespace joist::natives {

std::optional<ByteRange> byte_range(Term binary, Term start, Term length) {
    if (!bits::is_binary(binary) || !start.is_size() || !length.is_small()) return std::nullopt;
    const std::int64_t other_end = start.small_value() + length.small_value();
    if (other_end < 0) return std::nullopt;
    const std::size_t first = std::min(start.size_value(), static_cast<std::size_t>(other_end));
    const std::size_t end = std::max(start.size_value(), static_cast<std::size_t>(other_end));
    if (end > byte_count(binary)) return std::nullopt;
    return ByteRange{first, end - first};
}

BlankBits blank_bits(Arena& arena, std::size_t size) {
    const std::size_t bytes = (size + 7) / 8;
    if (bytes <= bits::max_heap_bytes) {
        const Term result = arena.box(Box::heap_bits, 1 + (bytes + 7) / 8);
        result.fields().back() = Term::from_bits(0);
        result.fields()[0] = Term::from_bits(size);
        return {result, bits::base_data(result)};
    }
    const Term base = arena.hold(SharedBytes::create(bytes, size));
    const Term result = arena.box(Box::slice, 3);
    result.fields()[0] = base;
    result.fields()[1] = Term::small(0);
    result.fields()[2] = Term::from_size(size);
    return {result, bits::base_data(base)};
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
    for (; list.is_cons() && is_byte(list.head()); list = list.tail()) {
        text += static_cast<char>(list.head().size_value());
    }
    if (!list.is_nil()) return std::nullopt;
    return text;
}

std::optional<std::string> text_of_binary(Term binary) {
    if (!bits::is_binary(binary)) return std::nullopt;
    return std::string(Bytes(binary).text());
}

}  // namespace joist::natives
