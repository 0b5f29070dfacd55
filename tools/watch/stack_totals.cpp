#include "tools/watch/stack_totals.hpp"

#include <bit>
#include <tuple>
#include <utility>

#include "vm/assert.hpp"

namespace joist {

bool StackTotals::EntryOrder::operator()(const StackEntry& a, const StackEntry& b) const {
    const auto key = [](const StackEntry& entry) {
        return std::tuple(entry.name.bits(), entry.line, entry.module.bits(), entry.arity,
                          entry.file, entry.kind, std::bit_cast<std::uintptr_t>(entry.native));
    };
    return key(a) < key(b);
}

std::uint32_t StackTotals::index_of_entry(const StackEntry& entry) {
    const auto [found, is_new] =
        indexes_.try_emplace(entry, static_cast<std::uint32_t>(entries_.size()));
    if (is_new) entries_.push_back(entry);
    return found->second;
}

void StackTotals::add(const CallStack& stack, Duration time) {
    constexpr std::size_t innermost = 2;
    JOIST_ASSERT(!stack.empty() && time >= Duration());
    if (time == Duration()) return;
    Indexes key;
    key.reserve(stack.size());
    for (const StackEntry& entry : stack) key.push_back(index_of_entry(entry));
    if (times_.size() >= most_whole_stacks && key.size() > innermost && !times_.contains(key)) {
        key.resize(innermost);
        key.push_back(index_of_entry({StackEntry::Kind::omitted}));
    }
    times_[std::move(key)] += time;
}

void StackTotals::add_all(const StackTotals& other) {
    for (const auto& [key, time] : other.times_) {
        CallStack stack;
        for (const std::uint32_t index : key) stack.push_back(other.entries_[index]);
        add(stack, time);
    }
}

}  // namespace joist
