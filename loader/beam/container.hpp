// The chunks of a .beam file, and the numbers in them. One thread at a time may use either class.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace joist::beam {

// The most that a compressed file or chunk may inflate to.
constexpr std::size_t max_inflated_bytes = std::size_t{256} << 20;

// Every failure is a FormatError that gives the place.
class Chunk {
public:
    Chunk(std::string_view tag, std::string_view bytes)
        : tag_(tag), size_(bytes.size()), rest_(bytes) {}

    std::string_view tag() const { return tag_; }
    std::string_view rest() const { return rest_; }

    // How many bytes have been taken.
    std::size_t offset() const { return size_ - rest_.size(); }

    std::string_view take(std::uint64_t size) {
        require(size <= rest_.size(), "it is cut short");
        const std::string_view taken(rest_.data(), size);
        rest_.remove_prefix(size);
        return taken;
    }
    std::uint8_t byte() { return static_cast<std::uint8_t>(take(1)[0]); }
    // Reads an unsigned number of `width` bytes, most significant byte first.
    std::uint32_t number(std::size_t width = 4);
    // Gives back a count of items that was read from the file. Fails unless the rest of the chunk
    // is long enough to hold that many.
    std::size_t room_for(std::uint64_t count, std::size_t least_item_bytes) const;

    // Inflates the rest of the chunk, which is in the zlib or the gzip format.
    std::string inflated();

    void require(bool condition, std::string_view problem) const {
        if (!condition) fail(problem);
    }
    [[noreturn]] void fail(std::string_view problem) const;

private:
    std::string_view tag_;
    std::size_t size_;
    std::string_view rest_;
};

class Container {
public:
    // Keeps a view of `bytes`.
    explicit Container(std::string_view bytes);
    Container(const Container&) = delete;
    Container& operator=(const Container&) = delete;

    std::optional<Chunk> find(std::string_view tag) const;
    Chunk require(std::string_view tag) const;
    const std::vector<Chunk>& chunks() const { return chunks_; }

private:
    std::string inflated_;
    std::vector<Chunk> chunks_;
};

}  // namespace joist::beam
