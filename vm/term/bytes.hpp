// Binaries and lists of bytes as plain memory. For the thread that owns the terms.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "vm/term/bits.hpp"

namespace joist {

constexpr bool is_byte(Term term) { return term.is_size() && term.size_value() <= UINT8_MAX; }

// The whole bytes of a bitstring. They are copied only if they do not start on a byte boundary.
// Valid until the next collection.
class Bytes {
public:
    explicit Bytes(bits::View view) {
        if (view.offset % 8 == 0) {
            text_ = {reinterpret_cast<const char*>(view.data) + view.offset / 8, view.size / 8};
        } else {
            bits::append_bytes(copy_, view);
            text_ = std::string_view(copy_).substr(0, view.size / 8);
        }
    }
    explicit Bytes(Term bitstring) : Bytes(bits::view(bitstring)) {}
    // `count` bytes from `first`, which must be in range.
    Bytes(Term bitstring, std::size_t first, std::size_t count)
        : Bytes({bits::view(bitstring).data, bits::view(bitstring).offset + 8 * first, 8 * count}) {
    }
    Bytes(const Bytes&) = delete;
    Bytes& operator=(const Bytes&) = delete;

    std::string_view text() const { return text_; }
    std::size_t size() const { return text_.size(); }
    const std::uint8_t* data() const { return reinterpret_cast<const std::uint8_t*>(text_.data()); }

private:
    std::string copy_;
    std::string_view text_;
};

// The number of whole bytes.
inline std::size_t byte_count(Term bitstring) { return bits::view(bitstring).size / 8; }

// The bits after the last whole byte, as a number.
std::uint32_t odd_bits(bits::View view);

struct ByteRange {
    std::size_t first;
    std::size_t count;
};

// Erlang's {Start, Length}, where a negative length counts backwards. Empty unless `binary` is one
// and the range lies inside it.
std::optional<ByteRange> byte_range(Term binary, Term start, Term length);

inline Term sub_binary(Arena& arena, Term binary, ByteRange range) {
    return bits::part(arena, binary, 8 * range.first, 8 * range.count);
}

struct BlankBinary {
    Term term;
    std::uint8_t* data;
};

// A binary for the caller to fill. `size` counts bytes, and must be within max_bitstring_bits.
BlankBinary blank_binary(Arena& arena, std::size_t size);

Term byte_list(Arena& arena, std::string_view bytes, Term tail = Term::nil());

// `text` must be valid UTF-8.
Term character_list(Arena& arena, std::string_view text);

// As UTF-8. Empty unless the term is a list of characters.
std::optional<std::string> text_of_characters(Term list);
// `bytes` is text from outside, such as a file name. What is not UTF-8 in it becomes U+FFFD.
Term foreign_character_list(Arena& arena, const std::string& bytes);

// For natives that come in a list and a binary version. The other TextMaker is bits::from_bytes.
using TextMaker = Term (*)(Arena&, std::string_view);
using TextReader = std::optional<std::string> (*)(Term);

inline Term text_as_list(Arena& arena, std::string_view text) { return byte_list(arena, text); }

// Both are empty if the term is of another kind.
std::optional<std::string> text_of_byte_list(Term list);
std::optional<std::string> text_of_binary(Term binary);

}  // namespace joist
