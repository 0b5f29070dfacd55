// How large a term may be. An operation that would pass a limit raises `system_limit`.
#pragma once

#include <cstddef>

namespace joist {

// These three are Erlang's.
constexpr std::size_t max_atom_characters = 255;
constexpr std::size_t max_tuple_arity = (std::size_t{1} << 24) - 1;
constexpr std::size_t max_function_arity = 255;

// A comparison recurses in C++, which is quicker, down to this depth. Below it, it uses a
// WorkStack.
constexpr int most_recursion = 16;

// Atoms are never freed; this many take about a gibibyte, and their texts at most as much again.
constexpr std::size_t max_atoms = std::size_t{1} << 23;
constexpr std::size_t max_mean_atom_bytes = 128;

// About twenty million decimal digits, sixteen times what current Erlang allows.
constexpr std::size_t max_integer_bits = std::size_t{1} << 26;

// Two gibibytes.
constexpr std::size_t max_bitstring_bits = std::size_t{1} << 34;

// Sharing lets a small term stand for an enormous tree. Flattening, phash2 and encoding visit
// every part of the tree, and give up after this many: four gibibytes of list without sharing.
constexpr std::size_t max_visited_parts = std::size_t{1} << 28;

// The most that a compressed term in the external format may inflate to. Each byte can become
// several words, and a few hundred kilobytes of input are enough to get this far.
constexpr std::size_t max_inflated_bytes = std::size_t{1} << 28;

}  // namespace joist
