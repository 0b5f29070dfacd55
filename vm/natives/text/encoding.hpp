// Reading one character from bytes in any of Erlang's encodings. Any thread may use this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "vm/term/term.hpp"

namespace joist::natives {

enum class Encoding : std::uint8_t {
    latin1,
    utf8,
    utf16_big,
    utf16_little,
    utf32_big,
    utf32_little
};

constexpr std::size_t max_character_bytes = 4;

// From `latin1`, `unicode`, `utf8`, `utf16`, `{utf16, little}` and so on.
std::optional<Encoding> encoding_named(Term name);

struct Decoded {
    enum class Status : std::uint8_t { whole, incomplete, invalid };

    Status status;
    std::uint32_t character = 0;
    std::size_t length = 0;  // in bytes
};

// `bytes` is not empty.
Decoded decode_character(Encoding encoding, std::string_view bytes);

}  // namespace joist::natives
