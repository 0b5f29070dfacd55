#include "vm/heap/block_pool.hpp"

#include <algorithm>
#include <cstring>

namespace joist {
namespace {

// A block this large is a mapping of its own, which the kernel can resize without copying. From
// malloc() it might lie in a gap that others have left. A sanitiser cannot follow moved pages.
#ifdef JOIST_SANITIZED
constexpr std::size_t mapped_bytes = SIZE_MAX;
#else
constexpr std::size_t mapped_bytes = std::size_t{32} << 20;
#endif

}  // namespace

BlockCache::BlockCache(BlockDepot& depot) : depot_(depot), ledger_(depot.next_ledger()) {
    for (std::size_t index = 0; index < free_lists_.size(); ++index) {
        free_lists_[index].room =
            index < size_class::small_count ? batch_blocks : large_blocks_kept;
    }
}

BlockCache::~BlockCache() {
    for (std::size_t index = size_class::small_count; index < free_lists_.size(); ++index) {
        FreeBlock* block = free_lists_[index].first;
        while (block != nullptr) std::free(std::exchange(block, block->next));
    }
}

void* BlockCache::allocate_unpooled(std::size_t bytes) {
    if (bytes >= mapped_bytes) return map_block(bytes);
    void* block = std::malloc(bytes);
    if (block == nullptr) throw std::bad_alloc();
    prefer_huge_pages(block, bytes);
    return block;
}

void BlockCache::free_unpooled(void* block, std::size_t bytes) {
    bytes >= mapped_bytes ? unmap_block(block, bytes) : std::free(block);
}

void* BlockCache::resize(void* block, std::size_t used, std::size_t bytes, std::size_t new_bytes) {
    void* resized = nullptr;
    if (std::min(bytes, new_bytes) >= mapped_bytes) {
        resized = remap_block(block, bytes, new_bytes);
    } else if (std::max(bytes, new_bytes) < mapped_bytes) {
        resized = std::realloc(block, new_bytes);
        if (resized == nullptr) throw std::bad_alloc();
        prefer_huge_pages(resized, new_bytes);
    } else {
        resized = std::memcpy(allocate_unpooled(new_bytes), block, used);
        free_unpooled(block, bytes);
    }
    count(static_cast<std::int64_t>(new_bytes - bytes));
    return resized;
}

void* BlockCache::refill(std::size_t index) {
    const std::size_t bytes = size_class::bytes(index);
    if (index >= size_class::small_count) return allocate_unpooled(bytes);
    FreeBlock* batch = std::exchange(spares_[index], nullptr);
    if (batch == nullptr) batch = depot_.take_batch(index);
    if (batch == nullptr) return cut(bytes);
    free_lists_[index] = {batch->next, 1};
    return batch;
}

bool BlockCache::make_room(std::size_t index) {
    if (index >= size_class::small_count) return false;
    if (spares_[index] != nullptr) depot_.put_batch(index, spares_[index]);
    spares_[index] = free_lists_[index].first;
    free_lists_[index] = {nullptr, batch_blocks};
    return true;
}

void* BlockCache::cut(std::size_t bytes) {
    if (bytes > uncut_.size()) uncut_ = depot_.next_span(uncut_);
    return std::exchange(uncut_, uncut_.subspan(bytes)).data();
}

}  // namespace joist
