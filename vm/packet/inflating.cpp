#include "vm/packet/inflating.hpp"

#include <zlib.h>

#include <array>
#include <memory>

namespace joist::packet {

Inflated inflate(std::string_view packed, Header header, std::size_t most_bytes) {
    constexpr int detects_header = 32;
    z_stream stream{};
    const int window = header == Header::none ? -MAX_WBITS : MAX_WBITS + detects_header;
    if (inflateInit2(&stream, window) != Z_OK) throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
    stream.next_in = reinterpret_cast<const Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(packed.size());
    std::string bytes;
    std::array<char, 1 << 14> room;
    for (int status = Z_OK; status != Z_STREAM_END;) {
        stream.next_out = reinterpret_cast<Bytef*>(room.data());
        stream.avail_out = room.size();
        status = ::inflate(&stream, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END) return {Inflated::Status::damaged};
        const std::size_t made = room.size() - stream.avail_out;
        if (made > most_bytes - bytes.size()) return {Inflated::Status::too_large};
        bytes.append(room.data(), made);
    }
    return {Inflated::Status::whole, std::move(bytes), packed.substr(stream.total_in)};
}

}  // namespace joist::packet
