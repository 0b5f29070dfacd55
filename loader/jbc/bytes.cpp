#include "loader/jbc/bytes.hpp"

#include <fmt/core.h>
#include <utf8.h>

#include <limits>

#include "loader/jbc.hpp"

namespace joist::jbc {
namespace {

constexpr int digit_bits = 7;
constexpr std::uint64_t more_digits = 1 << digit_bits;

}  // namespace

void ByteWriter::number(std::uint64_t value) {
    for (; value >= more_digits; value >>= digit_bits) {
        bytes_ += static_cast<char>(value | more_digits);
    }
    bytes_ += static_cast<char>(value);
}

void ByteWriter::text(std::string_view bytes) {
    number(bytes.size());
    raw(bytes);
}

std::string_view ByteReader::raw(std::uint64_t size) {
    if (size > left()) fail(fmt::format("too few bytes: {} needed, {} left", size, left()));
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
}

std::uint64_t ByteReader::number() {
    std::uint64_t value = 0;
    for (int shift = 0; shift < std::numeric_limits<std::uint64_t>::digits; shift += digit_bits) {
        const std::uint64_t byte = fixed<std::uint8_t>();
        const std::uint64_t digit = byte % more_digits;
        if (digit << shift >> shift != digit) break;
        value |= digit << shift;
        if (byte < more_digits) return value;
    }
    fail("a number does not fit in 64 bits");
}

std::uint32_t ByteReader::number32() {
    const std::uint64_t value = number();
    if (value > std::numeric_limits<std::uint32_t>::max()) fail("a number does not fit in 32 bits");
    return static_cast<std::uint32_t>(value);
}

std::string_view ByteReader::utf8_text() {
    const std::string_view bytes = text();
    if (!utf8::is_valid(bytes.begin(), bytes.end())) fail("a name is not UTF-8");
    return bytes;
}

std::size_t ByteReader::count(std::size_t least_item_bytes) {
    const std::uint32_t items = number32();
    if (items > left() / least_item_bytes) {
        fail(fmt::format("{} items cannot fit in the {} bytes left", items, left()));
    }
    return items;
}

void ByteReader::fail(std::string_view problem) const {
    if (section_.empty()) throw FormatError(fmt::format("at byte {}: {}", offset(), problem));
    throw FormatError(fmt::format("at byte {}, in section {}: {}", offset(), section_, problem));
}

}  // namespace joist::jbc
