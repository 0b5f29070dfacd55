#include "vm/heap/pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

namespace joist {
namespace {

std::size_t bytes_to_boundary(const void* address) {
    return -reinterpret_cast<std::uintptr_t>(address) % Pages::huge_page_bytes;
}

void* checked(void* mapped) {
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    return mapped;
}

void* map(std::size_t bytes) {
    return checked(
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
}

}  // namespace

Pages::Pages(std::size_t bytes, Size size) : bytes_(bytes) {
    const std::size_t slack = huge_page_bytes;
    void* mapped = map(bytes + slack);
    data_ = static_cast<std::byte*>(mapped);
    const std::size_t before = bytes_to_boundary(mapped);
    data_ += before;
    if (before != 0) munmap(mapped, before);
    munmap(data_ + bytes, slack - before);
    if (size == Size::huge) prefer_huge_pages(data_, bytes);
}

Pages::~Pages() {
    if (data_ != nullptr) munmap(data_, bytes_);
}

void prefer_huge_pages(void* data, std::size_t bytes) {
    const std::size_t before = bytes_to_boundary(data);
    if (bytes < before + Pages::huge_page_bytes) return;
    const std::size_t whole = (bytes - before) / Pages::huge_page_bytes * Pages::huge_page_bytes;
    madvise(static_cast<std::byte*>(data) + before, whole, MADV_HUGEPAGE);
}

void discard_pages(void* data, std::size_t bytes) {
    const auto page_bytes = static_cast<std::size_t>(getpagesize());
    const std::size_t before = -reinterpret_cast<std::uintptr_t>(data) % page_bytes;
    if (bytes < before + page_bytes) return;
    madvise(static_cast<std::byte*>(data) + before, (bytes - before) / page_bytes * page_bytes,
            MADV_DONTNEED);
}

void Pages::discard(std::byte* data, std::size_t bytes) {
    for (std::byte* end : {data, data + bytes}) {
        if (const std::size_t ahead = bytes_to_boundary(end); ahead != 0)
            madvise(end + ahead - huge_page_bytes, huge_page_bytes, MADV_NOHUGEPAGE);
    }
    discard_pages(data, bytes);
}

// The advice is for all of it, since a mapping that is in pieces cannot be moved.
void* map_block(std::size_t bytes) {
    void* block = map(bytes);
    madvise(block, bytes, MADV_HUGEPAGE);
    return block;
}

void* remap_block(void* block, std::size_t bytes, std::size_t new_bytes) {
    return checked(mremap(block, bytes, new_bytes, MREMAP_MAYMOVE));
}

void unmap_block(void* block, std::size_t bytes) { munmap(block, bytes); }

}  // namespace joist
