#include "vm/proc/holdings.hpp"

namespace joist {
namespace {

std::size_t sum_over_signals(const Process& process, auto measure) {
    std::size_t bytes = 0;
    const auto add = [&](const Signal& signal) { bytes += measure(signal); };
    process.inbox.each_from_newest(add);
    for (const Signal* at = process.mailbox.oldest(); at != nullptr; at = at->following()) add(*at);
    return bytes;
}

std::size_t block_bytes(const Signal& signal) { return signal.block_words * sizeof(Term); }

}  // namespace

std::size_t share_of(const SharedHandle* handles) {
    std::size_t bytes = 0;
    for (; handles != nullptr; handles = handles->next)
        bytes += handles->bytes->capacity / handles->bytes->holders.load(std::memory_order_relaxed);
    return bytes;
}

std::size_t bytes_of_terms(const Process& process) {
    const Heap& heap = process.heap;
    return process.stack.allocated_bytes() +
           (heap.old_words() + (heap.young != nullptr ? heap.young->space.words : 0)) *
               sizeof(Term);
}

std::size_t bytes_of_signals(const Process& process) {
    return sum_over_signals(process, block_bytes);
}

std::size_t bytes_held(const Process& process) {
    const Heap& heap = process.heap;
    return bytes_of_terms(process) + share_of(heap.old != nullptr ? heap.old->handles : nullptr) +
           share_of(heap.young != nullptr ? heap.young->handles : nullptr) +
           sum_over_signals(process, [](const Signal& signal) {
               return block_bytes(signal) + share_of(signal.handles);
           });
}

}  // namespace joist
