// The layout of an executable that `joist build` writes: the launcher, the parts, and a trailer
// that says where the parts are. Such a file is only for the kind of machine that wrote it, so
// numbers are as they are in memory. Everything here is constant.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace joist::launcher {

// The parts after these two are the shared libraries that `joist` needs.
constexpr std::size_t bundle_part = 0;
constexpr std::size_t joist_part = 1;
constexpr std::size_t first_library_part = 2;
constexpr std::size_t most_parts = 64;

constexpr std::array<char, 8> trailer_magic{'J', 'o', 'i', 's', 't', 'E', 'x', 'e'};

struct Trailer {
    struct Part {
        std::uint64_t offset;
        std::uint64_t size;
    };

    std::array<Part, most_parts> parts;
    std::uint64_t part_count;
    std::array<char, 8> magic;
};

// The launcher runs `joist FLAG DESCRIPTORS ARG...`, under the executable's own name. DESCRIPTORS
// is the numbers of the open files that hold the parts, in order, each followed by a space.
constexpr const char* launched_flag = "--launched";

}  // namespace joist::launcher
