// Finds the constants that an operand can hold, by following copies backwards through a function,
// and from its parameters to its callers. For one thread.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "loader/image.hpp"

namespace joist::load {

class ValueTracer {
public:
    // An instruction of the module.
    struct Site {
        auto operator<=>(const Site&) const = default;

        std::uint32_t function;
        std::uint32_t instruction;
    };

    // The image must have been verified. `entries` are the functions that are called from outside
    // though they are not exported.
    ValueTracer(const Image& image, std::set<std::uint32_t> entries);

    // Every value that the operand may have before that instruction. Empty if one is computed, or
    // comes from where this cannot see.
    std::optional<std::vector<Term>> values_at(Site site, isa::Operand operand) const;

private:
    const Image& image_;
    std::set<std::uint32_t> entries_;  // with all other functions whose callers are not known
    std::multimap<std::uint32_t, Site> callers_;
    std::multimap<Site, Site> jumps_;  // to the first from the second
};

}  // namespace joist::load
