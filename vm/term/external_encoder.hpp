// Writes terms of any depth in Erlang's external format. Any thread that may read a term may
// encode it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "vm/term/node.hpp"
#include "vm/term/resource_directory.hpp"

namespace joist::external {

struct Style {
    static constexpr int latest = 2;

    int minor_version = latest;  // 1 writes atoms in Latin-1 where it can; 0 also floats as text
    bool sorted_maps = false;
    Node home = default_node;                // the node of local pids, ports and references
    ResourceDirectory* resources = nullptr;  // where to list those that are met
};

struct Extent {
    std::size_t bytes;
    std::size_t steps;
};

// Empty if the term has more than max_visited_parts, or would not fit a binary.
std::optional<Extent> measure(Term term, Style style);

// There must be room for what measure() found.
void encode(Term term, Style style, std::uint8_t* out);

// The compressed form of what encode() wrote, at a zlib level from 1 to 9. Empty if that would
// be longer, or too large for decode() to take back.
std::optional<std::string> compress(std::string_view encoded, int level);

}  // namespace joist::external
