// What a closure points to: which `fun` of which version of a module it was made by. A VM has one
// Lambda for each such name, whether or not that code is loaded. Any thread may read one.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "vm/term/term.hpp"

namespace joist {

union Word;

// All that the external format says of a closure's code. It prints as #Fun<module.index.uniq>.
struct LambdaName {
    using Checksum = std::array<std::uint8_t, 16>;

    Term module;
    std::uint32_t arity;  // captured values included
    // In a module compiled from Erlang these two are from its table of funs. Otherwise they are
    // the function's place in its module, and zero.
    std::uint32_t index;
    std::int32_t uniq = 0;
    Checksum md5{};  // of the module

    bool operator==(const LambdaName&) const = default;
};

struct Lambda : LambdaName {
    explicit constexpr Lambda(const LambdaName& name) : LambdaName(name) {}

    // Null while no loaded version of the module has this fun. The CodeTable sets it.
    mutable std::atomic<const Word*> entry = nullptr;
    // How many modules and StoredTerms point to it. Closures anywhere else are not counted, but
    // found by a LiteralSweep.
    mutable std::atomic<std::size_t> holders = 0;
};

}  // namespace joist
