// How one segment of the bit syntax is laid out.
#pragma once

#include <cstdint>
#include <optional>

namespace joist {

// The numbers of both enumerations are part of the file format.
enum class SegmentType : std::uint8_t { integer, flonum, bits, utf8, utf16, utf32 };
enum class Endian : std::uint8_t { big, little, native };

struct Segment {
    static constexpr std::uint16_t max_unit = 256;

    SegmentType type = SegmentType::integer;
    Endian endian = Endian::big;
    bool is_signed = false;
    std::uint16_t unit = 1;  // bits in one step of the size; a binary is `bits` with a unit of 8

    constexpr bool operator==(const Segment&) const = default;

    // Whether `size` bits are a whole number of units. The usual units need no division.
    constexpr bool divides(std::uint64_t size) const {
        return (unit & (unit - 1)) == 0 ? (size & (unit - 1U)) == 0 : size % unit == 0;
    }

    constexpr std::uint32_t pack() const {
        return static_cast<std::uint32_t>(type) | static_cast<std::uint32_t>(endian) << 3 |
               static_cast<std::uint32_t>(is_signed) << 5 | std::uint32_t{unit} << 6;
    }

    // For a number that unpack() has accepted.
    static constexpr Segment from_valid(std::uint64_t packed) {
        return {static_cast<SegmentType>(packed & 7), static_cast<Endian>(packed >> 3 & 3),
                (packed >> 5 & 1) != 0, static_cast<std::uint16_t>(packed >> 6)};
    }

    static constexpr std::optional<Segment> unpack(std::uint64_t packed) {
        const Segment segment = from_valid(packed);
        const bool is_valid = segment.type <= SegmentType::utf32 &&
                              segment.endian <= Endian::native && segment.unit >= 1 &&
                              packed >> 6 <= max_unit;
        return is_valid ? std::optional(segment) : std::nullopt;
    }
};

}  // namespace joist
