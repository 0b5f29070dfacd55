// The CPU time of each distinct call stack. One thread at a time may use it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "vm/host/time.hpp"
#include "vm/proc/call_stack.hpp"

namespace joist {

class StackTotals {
public:
    // The entries of a stack, as indexes into entries().
    using Indexes = std::vector<std::uint32_t>;

    // Past this many stacks, a new one keeps only its two innermost entries. The size of the
    // program then bounds the memory, however long it runs.
    static constexpr std::size_t most_whole_stacks = 100'000;

    void add(const CallStack& stack, Duration time);
    void add_all(const StackTotals& other);

    const std::vector<StackEntry>& entries() const { return entries_; }
    const std::map<Indexes, Duration>& times() const { return times_; }

private:
    struct EntryOrder {
        bool operator()(const StackEntry& a, const StackEntry& b) const;
    };

    std::uint32_t index_of_entry(const StackEntry& entry);

    std::vector<StackEntry> entries_;
    std::map<StackEntry, std::uint32_t, EntryOrder> indexes_;
    std::map<Indexes, Duration> times_;
};

}  // namespace joist
