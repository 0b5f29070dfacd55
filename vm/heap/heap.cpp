#include "vm/heap/heap.hpp"

#include <limits>

#include "vm/assert.hpp"

namespace joist {

OldSpace* OldSpace::create(BlockCache& blocks, std::size_t words) {
    if (words > std::numeric_limits<std::uint32_t>::max()) throw std::bad_alloc();
    const std::size_t bytes = BlockCache::rounded(sizeof(OldSpace) + words * sizeof(Term));
    const auto capacity = static_cast<std::uint32_t>((bytes - sizeof(OldSpace)) / sizeof(Term));
    auto* space = new (blocks.allocate(bytes)) OldSpace{capacity, capacity, 0, 0, nullptr};
    blocks.count(-space->untouched_bytes());
    return space;
}

void Heap::start_with(BlockCache& blocks, Fragment* fragment, SharedHandle* handles) {
    JOIST_ASSERT(young == nullptr && fragment->next == nullptr);
    const YoungSpace space{fragment, fragment->block_words, fragment->block_words};
    young =
        new (blocks.allocate(sizeof(ParkedYoung))) ParkedYoung{space, nullptr, nullptr, handles};
}

void Heap::release(BlockCache& blocks) {
    if (young != nullptr) {
        release_handles(young->handles);
        young->space.free_fragments(blocks);
        blocks.free(std::exchange(young, nullptr), sizeof(ParkedYoung));
    }
    if (old != nullptr) {
        release_handles(old->handles);
        std::exchange(old, nullptr)->free(blocks);
    }
}

}  // namespace joist
