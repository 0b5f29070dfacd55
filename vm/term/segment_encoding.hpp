// What building and matching must agree on: byte order, narrow floats and surrogate pairs.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "vm/term/bit_stream.hpp"
#include "vm/term/segment.hpp"

namespace joist::bits {

constexpr bool is_little(Segment segment) {
    return segment.endian == Endian::little ||
           (segment.endian == Endian::native && std::endian::native == std::endian::little);
}

// A little-endian segment of at most 64 bits has its whole bytes first, lowest first, and then the
// top bits that are left over. These two go between a value and its bits in the order written.
inline std::uint64_t to_little(std::uint64_t value, std::size_t size) {
    const std::size_t rest = size % 8;
    const std::size_t whole = size - rest;
    if (whole == 0) return value;
    const std::uint64_t bytes = __builtin_bswap64(value) >> (word_bits - whole);
    return rest == 0 ? bytes : bytes << rest | (value >> whole & ((1U << rest) - 1));
}

inline std::uint64_t from_little(std::uint64_t written, std::size_t size) {
    const std::size_t rest = size % 8;
    const std::size_t whole = size - rest;
    if (whole == 0) return written;
    const std::uint64_t bytes = __builtin_bswap64(written >> rest) >> (word_bits - whole);
    return rest == 0 ? bytes : bytes | (written & ((1U << rest) - 1)) << whole;
}

constexpr bool is_float_size(std::size_t size) { return size == 16 || size == 32 || size == 64; }

// IEEE 754 binary16.
namespace half {

constexpr int fraction_bits = 10;
constexpr int min_exponent = -14;
constexpr std::uint64_t sign = 0x8000;
constexpr std::uint64_t infinity = 0x7c00;

// Counts in steps of the last place, so that a carry out of the fraction raises the exponent.
inline std::uint64_t encode(double value) {
    const double magnitude = std::abs(value);
    const int exponent = std::max(std::ilogb(magnitude), min_exponent);
    const double steps = std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent));
    const std::uint64_t code =
        (static_cast<std::uint64_t>(exponent - min_exponent) << fraction_bits) +
        static_cast<std::uint64_t>(steps);
    return std::min(code, infinity) | (std::signbit(value) ? sign : 0);
}

inline double decode(std::uint64_t code) {
    const std::uint64_t unsigned_code = code & ~sign;
    if (unsigned_code >= infinity) return std::numeric_limits<double>::infinity();
    const int doublings = std::max(static_cast<int>(unsigned_code >> fraction_bits) - 1, 0);
    const std::uint64_t steps =
        unsigned_code - (static_cast<std::uint64_t>(doublings) << fraction_bits);
    const double magnitude =
        std::ldexp(static_cast<double>(steps), doublings + min_exponent - fraction_bits);
    return (code & sign) != 0 ? -magnitude : magnitude;
}

}  // namespace half

// A value too large for the size becomes an infinity, as in Erlang.
inline std::uint64_t encode_float(double value, std::size_t size) {
    if (size == 64) return std::bit_cast<std::uint64_t>(value);
    if (size == 32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    return half::encode(value);
}

// The result need not be finite.
inline double decode_float(std::uint64_t code, std::size_t size) {
    if (size == 64) return std::bit_cast<double>(code);
    if (size == 32) return std::bit_cast<float>(static_cast<std::uint32_t>(code));
    return half::decode(code);
}

constexpr std::uint64_t first_high_surrogate = 0xd800;
constexpr std::uint64_t first_low_surrogate = 0xdc00;
constexpr int surrogate_bits = 10;
constexpr std::uint64_t first_paired_code_point = 0x10000;
constexpr std::uint64_t max_code_point = 0x10ffff;

constexpr bool is_high_surrogate(std::uint64_t code) {
    return code >> surrogate_bits == first_high_surrogate >> surrogate_bits;
}
constexpr bool is_low_surrogate(std::uint64_t code) {
    return code >> surrogate_bits == first_low_surrogate >> surrogate_bits;
}
constexpr bool is_code_point(std::uint64_t code) {
    return code <= max_code_point && !is_high_surrogate(code) && !is_low_surrogate(code);
}

}  // namespace joist::bits
