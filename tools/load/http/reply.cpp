#include "tools/load/http/reply.hpp"

#include <vector>

#include "tools/load/http/content_encoding.hpp"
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
    constexpr std::size_t most_codings = 5;
    if (body.empty()) return "";
    // In the order in which they were applied. The parser has undone `chunked`.
    std::vector<std::string> codings;
    for (const std::string_view wanted : {"content-encoding", "transfer-encoding"}) {
        each_field([&](std::string_view name, std::string_view list) {
            while (name == wanted && !list.empty()) {
                const std::string coding =
                    in_lower_case(list.substr(0, list.find_first_of(", \t")));
                list.remove_prefix(std::min(coding.size() + 1, list.size()));
                if (!coding.empty() && coding != "chunked") codings.push_back(coding);
            }
        });
    }
    if (codings.size() > most_codings) return "bad_encoding";
    for (; !codings.empty(); codings.pop_back()) {
        const std::string_view cause = decode_content(codings.back(), body, most_bytes);
        if (!cause.empty()) return cause;
    }
    return "";
}

}  // namespace joist::load
