// What the debugger reads from a function's instructions alone. Any thread may use these.
#pragma once

#include <cstdint>

#include "loader/verifier.hpp"

namespace joist::debugger {

// A place in a function: the index of the instruction that is about to run, or `function_entry`.
using Position = std::int32_t;
// Comes before the first instruction. No jump leads to it, and every argument is still in place.
constexpr Position function_entry = -1;

// Whether a reader of the source would take that instruction for the work of its line.
bool can_stop_before(const Image::Function& function, std::size_t index, bool is_erlang);

// Whether the register holds a term as that instruction is about to run.
bool is_live(const FunctionFacts& facts, const isa::Operand& home, std::size_t index);

// Tells whether two images of a function have their registers and lines in the same places.
std::uint64_t fingerprint(const Image::Function& function);

}  // namespace joist::debugger
