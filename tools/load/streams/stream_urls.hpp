// The URLs and headers with which streams are opened. Any thread may use these.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "tools/load/http/url.hpp"

namespace joist::load {

// Whether the URL starts with that scheme, such as `ws`, or with its secure form, such as `wss`.
inline bool has_scheme(std::string_view url, std::string_view scheme) {
    const std::size_t size = url.find("://");
    if (size != scheme.size() && size != scheme.size() + 1) return false;
    return (std::string(scheme) + 's').starts_with(in_lower_case(url.substr(0, size)));
}

// As Url::parse(), with that scheme as another name for `http`.
inline std::optional<Url> parse_stream_url(std::string_view url, std::string_view scheme) {
    if (!has_scheme(url, scheme)) return Url::parse(url);
    return Url::parse("http" + std::string(url.substr(scheme.size())));
}

// Whether the client sets that header of a WebSocket's handshake itself. `name` is in lower case.
inline bool is_handshake_header(std::string_view name) {
    constexpr auto own =
        std::to_array<std::string_view>({"connection", "upgrade", "sec-websocket-key",
                                         "sec-websocket-version", "sec-websocket-extensions"});
    return std::ranges::count(own, name) != 0;
}

}  // namespace joist::load
