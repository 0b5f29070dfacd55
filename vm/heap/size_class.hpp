// The sizes that blocks come in. They go up in steps of 16 bytes to 256, and then in two steps for
// each doubling.
#pragma once

#include <bit>
#include <cstddef>

namespace joist::size_class {

constexpr std::size_t step = 16;
constexpr std::size_t stepped_limit = 256;
constexpr std::size_t stepped_count = stepped_limit / step;

constexpr std::size_t of(std::size_t bytes) {
    if (bytes <= stepped_limit) return (bytes - 1) / step;
    const std::size_t width = std::bit_width(bytes - 1);
    const std::size_t half = (bytes - 1) >> (width - 2) & 1;
    return stepped_count + 2 * (width - std::bit_width(stepped_limit)) + half;
}

constexpr std::size_t bytes(std::size_t index) {
    if (index < stepped_count) return (index + 1) * step;
    const std::size_t above = index - stepped_count;
    return (stepped_limit / 2 * (3 + above % 2)) << above / 2;
}

constexpr std::size_t small_count = of(4096) + 1;
// Larger blocks go back to malloc(), which can join them and cut other sizes from them.
constexpr std::size_t cached_count = of(std::size_t{256} << 10) + 1;

}  // namespace joist::size_class
