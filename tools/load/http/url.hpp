// The URLs of HTTP requests. Any thread may use these.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "tools/text/ascii.hpp"

namespace joist::load {

// Where a connection goes.
struct Endpoint {
    bool operator==(const Endpoint&) const = default;

    // The host and the port, as the Host header has them.
    std::string authority() const;
    std::string url() const { return (is_secure ? "https://" : "http://") + authority(); }

    std::string host;  // in lower case, and without brackets
    std::uint16_t port = 0;
    bool is_secure = false;
};

struct Url {
    // Empty unless it is an http or https URL with a host. With a base, it may be relative, but may
    // have no password. What cannot stand in a URL is percent-encoded.
    static std::optional<Url> parse(std::string_view text, const Url* base = nullptr);

    Endpoint endpoint;
    std::string target;  // the path and the query
    // `user:password`, decoded, if the URL has a user. No other member holds them.
    std::string credentials{};
};

// Appends the part of a URL after its authority, up to any fragment. No byte of the result can end
// a request line.
void append_target(std::string& out, std::string_view text);

// Appends text so that it is one value in a path, a query or a form.
void append_escaped(std::string& out, std::string_view text);
// Undoes the percent-encoding. What is not a whole escape stays as it is.
std::string unescaped(std::string_view text);

// The value of an Authorization header for `user:password`, by RFC 7617.
std::string basic_authorization(std::string_view credentials);

}  // namespace joist::load
