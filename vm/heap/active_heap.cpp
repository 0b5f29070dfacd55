// Allocation. The collector is in collector.cpp.
#include "vm/heap/active_heap.hpp"

#include <algorithm>
#include <limits>

#include "vm/assert.hpp"
#include "vm/term/effort.hpp"

namespace joist {
namespace {

constexpr std::size_t header_words = sizeof(Fragment) / sizeof(Term);

// Large binaries take little room on the heap, so their own size has to bring a collection about.
constexpr std::size_t young_shared_bytes = std::size_t{1} << 20;

constexpr std::size_t most_doubled_words = std::size_t{1} << 21;

}  // namespace

Term* ActiveHeap::add_fragment(std::size_t words) {
    const std::size_t block_words = words + header_words;
    if (block_words > std::numeric_limits<std::uint32_t>::max()) throw std::bad_alloc();
    young_.fragments = new (blocks_->allocate(block_words * sizeof(Term)))
        Fragment{young_.fragments, static_cast<std::uint32_t>(block_words)};
    return reinterpret_cast<Term*>(young_.fragments + 1);
}

void ActiveHeap::refill(std::size_t words) {
    std::size_t size = heap_->nursery_words() - header_words;
    if (limit_ != nullptr || words > size) {
        want_collection();
        // Doubling keeps the fragments few when a native allocates a great deal.
        const std::size_t doubled =
            young_words() > 2 * size ? std::min(young_words(), most_doubled_words) : 0;
        effort::expect(std::max(words, doubled));
        size = std::max(words, doubled != 0 ? doubled : size / 8);
    }
    foresee(size * sizeof(Term));
    young_.words = young_words() + size;
    top_ = add_fragment(size);
    limit_ = top_ + size;
}

SharedBytes* ActiveHeap::create_shared(std::size_t capacity, std::size_t used_bits) {
    constexpr std::size_t bits_per_step = 128;
    if (capacity < large_request_bytes) [[likely]]
        return SharedBytes::create(capacity, used_bits, &blocks_->ledger());
    effort::expect(used_bits / bits_per_step);
    mutator_.request_memory(capacity);
    SharedBytes* bytes = SharedBytes::create(capacity, used_bits, &blocks_->ledger());
    prefer_huge_pages(bytes, used_bits / 8);
    return bytes;
}

void ActiveHeap::note_shared(std::size_t bytes) {
    young_.shared_bytes += bytes;
    if (young_.shared_bytes > young_shared_bytes) want_collection();
}

void ActiveHeap::want_collection() {
    wanted_ = true;
    mutator_.request_safe_point();
}

void ActiveHeap::park() {
    JOIST_ASSERT(heap_->young == nullptr && top_ <= limit_);
    heap_->young =
        new (blocks_->allocate(sizeof(ParkedYoung))) ParkedYoung{young_, top_, limit_, handles_};
    young_.fragments = nullptr;
    clear_young();
}

void ActiveHeap::unpark() {
    ParkedYoung* parked = std::exchange(heap_->young, nullptr);
    young_ = parked->space;
    top_ = parked->top;
    limit_ = parked->limit;
    handles_ = parked->handles;
    was_parked_ = true;
    blocks_->free(parked, sizeof(ParkedYoung));
}

void ActiveHeap::clear_young() {
    young_.free_fragments(*blocks_);
    young_ = {};
    top_ = limit_ = nullptr;
    handles_ = nullptr;
    wanted_ = false;
    was_parked_ = false;
}

void ActiveHeap::release() {
    release_handles(handles_);
    clear_young();
    heap_->release(*blocks_);
}

}  // namespace joist
