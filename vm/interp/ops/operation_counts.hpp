// How often each operation runs, for `tools/dev tune`. Only a build with JOIST_COUNT_OPERATIONS
// counts. It has no superinstructions, and as it exits it writes the counts to the file that the
// variable of the same name gives. Threads count without locking, so some counts are lost.
#pragma once

#include <span>

#include "vm/code/code.hpp"

namespace joist::operation_counts {

#ifdef JOIST_COUNT_OPERATIONS
constexpr bool is_on = true;
#else
constexpr bool is_on = false;
#endif

struct Counts {
    std::uint64_t runs;
    std::uint64_t falls;  // on to the operation that follows
};

// Operations that lie a multiple of this many words apart share their counts.
constexpr std::size_t table_size = is_on ? std::size_t{1} << 26 : 1;
inline std::array<Counts, table_size> table;

[[gnu::always_inline]] inline Counts& of(const Word* operation) {
    return table[std::bit_cast<std::uintptr_t>(operation) / sizeof(Word) % table_size];
}
[[gnu::always_inline]] inline void note_run(const Word* operation) {
    if constexpr (is_on) ++of(operation).runs;
}
[[gnu::always_inline]] inline void note_fall(const Word* operation) {
    if constexpr (is_on) ++of(operation).falls;
}

void add_function(std::span<Word* const> operations);
// A superinstruction that is there whatever the counts say.
void add_family_member(std::span<const Handler> parts);

}  // namespace joist::operation_counts
