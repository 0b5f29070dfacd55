// Zeroed memory straight from the kernel. A page costs nothing until it is touched.
#pragma once

#include <cstddef>
#include <utility>

namespace joist {

class Pages {
public:
    static constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;

    // A huge page takes one fault where small ones take 512, but is zeroed and resident whole.
    enum class Size : bool { small, huge };

    // They start at the boundary of a huge page. Throws std::bad_alloc.
    Pages(std::size_t bytes, Size size);
    Pages(Pages&& other) noexcept
        : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_) {}
    Pages& operator=(Pages&&) = delete;
    ~Pages();

    std::byte* data() const { return data_; }

    // As discard_pages(), within Pages that are a whole number of huge ones. A huge page that is
    // left partly in use becomes small ones for good, or the kernel would fill it up again.
    static void discard(std::byte* data, std::size_t bytes);

private:
    std::byte* data_;
    std::size_t bytes_;
};

// Asks for huge pages in memory from another allocator.
void prefer_huge_pages(void* data, std::size_t bytes);

// Gives back the whole pages within those bytes, which read as zeroes afterwards.
void discard_pages(void* data, std::size_t bytes);

// For an owner that keeps the size itself. The first two throw std::bad_alloc.
void* map_block(std::size_t bytes);
void* remap_block(void* block, std::size_t bytes, std::size_t new_bytes);
void unmap_block(void* block, std::size_t bytes);

}  // namespace joist
