// Finds where each function lies in the Code chunk of a .beam file, by stepping over instructions
// without decoding their operands. Any thread may use it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "loader/beam/container.hpp"
#include "vm/term/term.hpp"

namespace joist::beam {

// A function is a label and a line, `func_info`, the label of its entry, and then its code.
struct FunctionExtent {
    Term name;
    std::uint32_t arity = 0;
    std::uint64_t entry_label = 0;
    std::size_t begin = 0;  // these two are offsets in the chunk
    std::size_t end = 0;
    bool is_on_load = false;
};

// `atoms` are the file's. Throws FormatError.
std::vector<FunctionExtent> index_functions(Chunk in, std::span<const Term> atoms);

}  // namespace joist::beam
