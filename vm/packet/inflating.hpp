// Undoing deflate, for input that is not trusted. Any thread may use this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace joist::packet {

// Whether the stream starts with a header, which may be zlib's or gzip's.
enum class Header : bool { either, none };

struct Inflated {
    enum class Status : std::uint8_t { whole, damaged, too_large };

    Status status;
    std::string bytes{};
    std::string_view rest{};  // of the input
};

// The first stream in `packed`.
Inflated inflate(std::string_view packed, Header header, std::size_t most_bytes);

}  // namespace joist::packet
