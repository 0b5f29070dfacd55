// Turns the head of a request in HTTP/1.1 into the fields of one in HTTP/2. A request is written
// before it is known which of them its connection will speak.
#include <algorithm>

#include "tools/load/client/http2_session.hpp"
#include "tools/text/ascii.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

// RFC 9113, 8.2.2, forbids the fields that are about one connection.
bool is_forbidden(const Http2Field& field) {
    const auto is = [&field](std::string_view name) {
        return equals_in_any_case(field.name, name);
    };
    return is("connection") || is("keep-alive") || is("proxy-connection") || is("upgrade") ||
           (is("te") && field.value != "trailers");
}

}  // namespace

std::string_view trimmed_field_value(std::string_view text) {
    while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
    while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
    return text;
}

std::size_t http2_fields_of(std::string_view request, bool is_secure,
                            std::vector<Http2Field>& fields) {
    std::size_t at = 0;
    // Gives the text up to that character, and skips it and the one after it.
    const auto take_until = [&](char end) {
        const std::string_view part = request.substr(at, request.find(end, at) - at);
        at += part.size() + 2;
        JOIST_ASSERT(at <= request.size());
        return part;
    };
    const std::string_view line = take_until('\r');
    const std::size_t space = line.find(' ');
    constexpr std::size_t authority = 2;
    fields.assign({{":method", line.substr(0, space)},
                   {":scheme", is_secure ? "https" : "http"},
                   {":authority", ""},
                   {":path", line.substr(space + 1, line.rfind(' ') - space - 1)}});
    while (request[at] != '\r') {
        const std::string_view name = take_until(':');
        const Http2Field field{name, trimmed_field_value(take_until('\r'))};
        if (name == "Host") {
            fields[authority].value = field.value;
        } else if (!is_forbidden(field)) {
            fields.push_back(field);
        }
    }
    return at + 2;
}

}  // namespace joist::load
