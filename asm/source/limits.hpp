// How much source the assembler takes. docs/limits.md lists the same figures.
#pragma once

#include <cstddef>

namespace joist::assembler {

// A file and all that it includes.
constexpr std::size_t max_source_bytes = std::size_t{64} << 20;

// Tokens take some fifty bytes each, so this bounds memory. A long line has about ten.
constexpr std::size_t max_source_tokens = 16'000'000;
constexpr std::size_t max_macro_tokens = 4'000'000;

// How deep terms may nest within terms, and `try` within `try`. The parser recurses no deeper than
// this.
constexpr std::size_t max_nesting = 200;

// How deep macros may nest within macros, and includes within includes.
constexpr std::size_t max_expansion_depth = 64;

// The size of one constant with its shared parts written out, and also of all the binaries that are
// built during assembly. Without this limit, a few constants that each double the last would fill
// memory.
constexpr std::size_t max_literal_bytes = std::size_t{256} << 20;

// The sum, over the registers of one function, of the instructions at which each is live.
constexpr std::size_t max_live_places = 50'000'000;

// The assembler stops after this many errors, which is more than anyone reads.
constexpr std::size_t max_diagnostics = 100;

}  // namespace joist::assembler
