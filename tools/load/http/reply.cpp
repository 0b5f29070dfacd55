#include "tools/load/http/reply.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "tools/load/http/url.hpp"

namespace joist::load {

std::optional<std::string_view> Reply::field(std::string_view name) const {
    std::optional<std::string_view> found;
    each_field([&](std::string_view own, std::string_view value) {
        if (own == name) found = value;
    });
    return found;
}

std::string_view Reply::decode_body(std::size_t most_bytes) {
    const std::string coding = in_lower_case(field("content-encoding").value_or(""));
    if (body.empty() || (coding != "gzip" && coding != "x-gzip" && coding != "deflate")) return "";
    constexpr int either_header = 32;
    z_stream stream{};
    // `deflate` should have zlib's header, whose method is 8, but some servers leave it out.
    const bool is_bare = coding == "deflate" && (body[0] & 0x0f) != Z_DEFLATED;
    if (inflateInit2(&stream, is_bare ? -MAX_WBITS : MAX_WBITS + either_header) != Z_OK)
        throw std::bad_alloc();
    const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
    stream.next_in = reinterpret_cast<const Bytef*>(body.data());
    stream.avail_in = static_cast<uInt>(body.size());
    std::string plain;
    for (int outcome = Z_OK; outcome != Z_STREAM_END || stream.avail_in != 0;) {
        if (outcome == Z_STREAM_END) inflateReset(&stream);  // gzip may have several members
        std::array<char, 1 << 14> room;
        stream.next_out = reinterpret_cast<Bytef*>(room.data());
        stream.avail_out = room.size();
        outcome = inflate(&stream, Z_NO_FLUSH);
        if (outcome != Z_OK && outcome != Z_STREAM_END) return "bad_encoding";
        plain.append(room.data(), room.size() - stream.avail_out);
        if (plain.size() > most_bytes) return "body_too_large";
    }
    body = std::move(plain);
    return "";
}

}  // namespace joist::load
