#include "loader/beam/container.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "loader/beam.hpp"
#include "vm/packet/inflating.hpp"

namespace joist::beam {
namespace {

constexpr std::string_view form_magic = "FOR1";
constexpr std::string_view gzip_magic = "\x1f\x8b";
constexpr std::size_t tag_size = 4;

}  // namespace

bool has_magic(std::string_view bytes) { return bytes.starts_with(form_magic); }

std::uint32_t Chunk::number(std::size_t width) {
    std::uint32_t value = 0;
    for (const char next : take(width)) value = value << 8 | static_cast<std::uint8_t>(next);
    return value;
}

std::size_t Chunk::room_for(std::uint64_t count, std::size_t least_item_bytes) const {
    require(count <= rest_.size() / least_item_bytes, "it claims more items than it holds");
    return count;
}

std::string Chunk::inflated() {
    using Status = packet::Inflated::Status;
    packet::Inflated out = packet::inflate(rest_, packet::Header::either, max_inflated_bytes);
    require(out.status != Status::damaged, "its compressed data cannot be read");
    require(out.status != Status::too_large, "it inflates to more than 256 MiB");
    return std::move(out.bytes);
}

void Chunk::fail(std::string_view problem) const {
    const std::string place = tag_.empty() ? "the file" : fmt::format("chunk {}", tag_);
    throw FormatError(fmt::format("{} is damaged at byte {}: {}; compile the module again", place,
                                  offset(), problem));
}

Container::Container(std::string_view bytes) {
    if (bytes.starts_with(gzip_magic)) bytes = inflated_ = Chunk({}, bytes).inflated();
    if (!has_magic(bytes)) throw FormatError("not a .beam file: it does not start with FOR1");
    Chunk file({}, bytes);
    file.take(tag_size);
    const std::size_t size = file.number();
    file.require(size <= file.rest().size(), "it is cut short");
    const std::size_t ignored = file.rest().size() - size;
    file.require(file.take(tag_size) == "BEAM", "it is not of the type BEAM");
    while (file.rest().size() > ignored) {
        const std::string_view tag = file.take(tag_size);
        const std::size_t length = file.number();
        chunks_.emplace_back(tag, file.take(length));
        file.take(std::min(-length % 4, file.rest().size()));
    }
}

std::optional<Chunk> Container::find(std::string_view tag) const {
    const auto found = std::ranges::find(chunks_, tag, &Chunk::tag);
    return found == chunks_.end() ? std::nullopt : std::optional(*found);
}

Chunk Container::require(std::string_view tag) const {
    if (const std::optional<Chunk> chunk = find(tag)) return *chunk;
    throw FormatError(fmt::format("the file has no chunk {}; compile the module again", tag));
}

}  // namespace joist::beam
