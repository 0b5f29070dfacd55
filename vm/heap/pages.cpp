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

}  // namespace

Pages::Pages(std::size_t bytes, Size size) : bytes_(bytes) {
    const std::size_t slack = size == Size::huge ? huge_page_bytes : 0;
    void* mapped =
        mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) throw std::bad_alloc();
    data_ = static_cast<std::byte*>(mapped);
    if (size == Size::small) return;

    const std::size_t before = bytes_to_boundary(mapped);
    data_ += before;
    if (before != 0) munmap(mapped, before);
    munmap(data_ + bytes, slack - before);
    prefer_huge_pages(data_, bytes);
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

void prefer_huge_pages_round(void* data, std::size_t bytes) {
    const std::size_t before =
        reinterpret_cast<std::uintptr_t>(data) % static_cast<std::size_t>(getpagesize());
    madvise(static_cast<std::byte*>(data) - before, before + bytes, MADV_HUGEPAGE);
}

}  // namespace joist
