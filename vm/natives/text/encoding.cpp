#include "vm/natives/text/encoding.hpp"

#include "vm/assert.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/characters.hpp"

namespace joist::natives {
namespace {

using enum Decoded::Status;

// As in Erlang, a sequence that is cut short is incomplete even if no ending could make it valid.
Decoded decode_utf8(std::string_view bytes) {
    const auto lead = static_cast<std::uint8_t>(bytes.front());
    const auto length = static_cast<std::size_t>(std::countl_one(lead));
    if (length == 0) return {whole, lead, 1};
    if (length == 1 || length > max_character_bytes) return {invalid};
    if (bytes.size() < length) {
        const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
        return {std::ranges::all_of(bytes.substr(1), continues) ? incomplete : invalid};
    }
    if (!is_utf8(bytes.substr(0, length))) return {invalid};
    return {whole, utf8::unchecked::peek_next(bytes.begin()), length};
}

std::uint32_t read_unit(std::string_view unit, bool big_endian) {
    std::uint32_t value = 0;
    for (std::size_t i = 0; i < unit.size(); ++i) {
        value = value << 8 | static_cast<std::uint8_t>(unit[big_endian ? i : unit.size() - 1 - i]);
    }
    return value;
}

Decoded decode_utf16(std::string_view bytes, bool big_endian) {
    constexpr std::uint32_t first_high = 0xd800;
    constexpr std::uint32_t first_low = 0xdc00;
    constexpr std::uint32_t per_half = 0x400;
    if (bytes.size() < 2) return {incomplete};
    const std::uint32_t high = read_unit(bytes.substr(0, 2), big_endian);
    if (is_character(high)) return {whole, high, 2};
    if (high >= first_low) return {invalid};
    if (bytes.size() < 4) return {incomplete};
    const std::uint32_t low = read_unit(bytes.substr(2, 2), big_endian);
    if (low - first_low >= per_half) return {invalid};
    return {whole, 0x10000 + (high - first_high) * per_half + (low - first_low), 4};
}

Decoded decode_utf32(std::string_view bytes, bool big_endian) {
    if (bytes.size() < 4) return {incomplete};
    const std::uint32_t value = read_unit(bytes.substr(0, 4), big_endian);
    return {is_character(value) ? whole : invalid, value, 4};
}

}  // namespace

std::optional<Encoding> encoding_named(Term name) {
    if (name == "latin1"_atom) return Encoding::latin1;
    if (name == "unicode"_atom || name == "utf8"_atom) return Encoding::utf8;
    bool big_endian = true;
    if (name.is_tuple(2) && (name[1] == "big"_atom || name[1] == "little"_atom)) {
        big_endian = name[1] == "big"_atom;
        name = name[0];
    }
    if (name == "utf16"_atom) return big_endian ? Encoding::utf16_big : Encoding::utf16_little;
    if (name == "utf32"_atom) return big_endian ? Encoding::utf32_big : Encoding::utf32_little;
    return std::nullopt;
}

Decoded decode_character(Encoding encoding, std::string_view bytes) {
    JOIST_ASSERT(!bytes.empty());
    switch (encoding) {
    case Encoding::latin1: return {whole, static_cast<std::uint8_t>(bytes.front()), 1};
    case Encoding::utf8: return decode_utf8(bytes);
    case Encoding::utf16_big:
    case Encoding::utf16_little: return decode_utf16(bytes, encoding == Encoding::utf16_big);
    case Encoding::utf32_big:
    case Encoding::utf32_little: return decode_utf32(bytes, encoding == Encoding::utf32_big);
    }
    return {invalid};
}

}  // namespace joist::natives
