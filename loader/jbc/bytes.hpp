// The numbers and strings that a .jbc file is made of. One thread at a time may use a writer or a
// reader.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace joist::jbc {

class ByteWriter {
public:
    void raw(std::string_view bytes) { bytes_ += bytes; }
    // Unsigned LEB128.
    void number(std::uint64_t value);
    // A length, then the bytes.
    void text(std::string_view bytes);

    // Least significant byte first.
    template <std::unsigned_integral Word>
    void fixed(Word value) {
        for (std::size_t i = 0; i < sizeof(Word); ++i) bytes_ += static_cast<char>(value >> 8 * i);
    }

    const std::string& bytes() const { return bytes_; }

private:
    std::string bytes_;
};

// Reads what a ByteWriter wrote. Every failure is a FormatError that gives the place.
class ByteReader {
public:
    // `section` is the tag of the section that `bytes` are, if any, and `offset` is where they
    // start in the file.
    explicit ByteReader(std::string_view bytes, std::string_view section = {},
                        std::size_t offset = 0)
        : rest_(bytes), section_(section), end_offset_(offset + bytes.size()) {}

    std::string_view raw(std::uint64_t size);
    std::uint64_t number();
    std::uint32_t number32();
    std::string_view text() { return raw(number()); }
    std::string_view utf8_text();
    // Reads a count of items. Fails unless the bytes that are left are enough to hold that many.
    std::size_t count(std::size_t least_item_bytes);

    template <std::unsigned_integral Word>
    Word fixed() {
        const std::string_view bytes = raw(sizeof(Word));
        Word value = 0;
        for (std::size_t i = 0; i < sizeof(Word); ++i) {
            value |= Word{static_cast<std::uint8_t>(bytes[i])} << 8 * i;
        }
        return value;
    }

    std::size_t left() const { return rest_.size(); }
    std::size_t offset() const { return end_offset_ - rest_.size(); }
    [[noreturn]] void fail(std::string_view problem) const;

private:
    std::string_view rest_;
    std::string_view section_;
    std::size_t end_offset_;
};

}  // namespace joist::jbc
