#include "vm/proc/holdings.hpp"

namespace joist {

std::size_t bytes_of_terms(const Process& process) {
    const Heap& heap = process.heap;
    return process.stack.allocated_bytes() + (heap.old != nullptr ? heap.old->counted_bytes() : 0) +
           (heap.young != nullptr ? heap.young->space.words * sizeof(Term) : 0);
}

Holdings held_in_terms(const Process& process) {
    const Heap& heap = process.heap;
    return {bytes_of_terms(process),
            share_of(heap.old != nullptr ? heap.old->handles : nullptr) +
                share_of(heap.young != nullptr ? heap.young->handles : nullptr)};
}

std::size_t bytes_of_ties(const Process& process) {
    const Ties* ties = process.ties_if_any();
    if (ties == nullptr) return 0;
    // The links of a tree's node, and the allocator's header.
    constexpr std::size_t node_bytes = 48;
    const auto bytes_in = []<class Map>(const Map& map) {
        return map.size() * (node_bytes + sizeof(typename Map::value_type));
    };
    return sizeof(Ties) + bytes_in(ties->links) + 2 * bytes_in(ties->watching) +
           bytes_in(ties->aliases) + 2 * bytes_in(ties->suspending);
}

Holdings held_by(const Process& process) {
    Holdings held = held_in_terms(process);
    held.terms += bytes_of_ties(process);
    if (const Ties* ties = process.ties_if_any()) {
        for (const auto& [id, watch] : ties->watching) {
            if (watch.tag != nullptr) held.terms += watch.tag->bytes();
        }
    }
    return held;
}

Holdings held_in(const Signal& signal) {
    return {signal.block_words * sizeof(Term), share_of(signal.handles)};
}

Holdings held_in_signals(const Process& process, bool is_away) {
    Holdings held;
    process.inbox.each_from_newest([&held](const Signal& signal) { held += held_in(signal); });
    for (const Signal* at = process.mailbox.oldest(); at != nullptr; at = at->following())
        held += is_away ? Holdings{at->block_words * sizeof(Term)} : held_in(*at);
    return held;
}

}  // namespace joist
