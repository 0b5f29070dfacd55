#include "tools/load/http/reply.hpp"

#include "tools/load/http/url.hpp"
#include "vm/packet/inflating.hpp"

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
    // `deflate` should have zlib's header, whose method is 8, but some servers leave it out.
    const bool is_bare = coding == "deflate" && (body[0] & 0x0f) != 8;
    std::string plain;
    // gzip may have several members.
    for (std::string_view rest = body; !rest.empty();) {
        packet::Inflated member =
            packet::inflate(rest, is_bare ? packet::Header::none : packet::Header::either,
                            most_bytes - plain.size());
        if (member.status == packet::Inflated::Status::damaged) return "bad_encoding";
        if (member.status == packet::Inflated::Status::too_large) return "body_too_large";
        plain = plain.empty() ? std::move(member.bytes) : std::move(plain) + member.bytes;
        rest = member.rest;
    }
    body = std::move(plain);
    return "";
}

}  // namespace joist::load
