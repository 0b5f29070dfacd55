#include "vm/proc/memory_usage.hpp"

namespace joist {

std::size_t bytes_of_terms(const Process& process) {
    const Heap& heap = process.heap;
    return process.stack.allocated_bytes() + (heap.old != nullptr ? heap.old->counted_bytes() : 0) +
           (heap.young != nullptr ? heap.young->space.words * sizeof(Term) : 0);
}

MemoryUsage held_in_terms(const Process& process) {
    const Heap& heap = process.heap;
    return {bytes_of_terms(process),
            share_of(heap.old != nullptr ? heap.old->handles : nullptr) +
                share_of(heap.young != nullptr ? heap.young->handles : nullptr)};
}

std::size_t bytes_of_extension(const Process& process) {
    const ProcessExtension* extension = process.extension_if_any();
    if (extension == nullptr) return 0;
    // The links of a tree's node, and the allocator's header.
    constexpr std::size_t node_bytes = 48;
    const auto bytes_in = []<class Map>(const Map& map) {
        return map.size() * (node_bytes + sizeof(typename Map::value_type));
    };
    return sizeof(ProcessExtension) + bytes_in(extension->links.peers) +
           2 * bytes_in(extension->monitors.monitoring) + bytes_in(extension->monitors.aliases) +
           2 * bytes_in(extension->suspensions.suspending);
}

MemoryUsage held_by(const Process& process) {
    MemoryUsage held = held_in_terms(process);
    held.terms += bytes_of_extension(process);
    if (const ProcessExtension* extension = process.extension_if_any()) {
        for (const auto& [id, watch] : extension->monitors.monitoring) {
            if (watch.tag != nullptr) held.terms += watch.tag->bytes();
        }
    }
    return held;
}

MemoryUsage held_in(const Signal& signal) {
    return {signal.block_words * sizeof(Term), share_of(signal.handles)};
}

MemoryUsage held_in_signals(const Process& process, bool is_away) {
    MemoryUsage held;
    process.inbox.each_from_newest([&held](const Signal& signal) { held += held_in(signal); });
    for (const Signal* at = process.mailbox.oldest(); at != nullptr; at = at->following())
        held += is_away ? MemoryUsage{at->block_words * sizeof(Term)} : held_in(*at);
    return held;
}

}  // namespace joist
