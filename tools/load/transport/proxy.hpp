// HTTP proxies, and the rules for which endpoints are reached through one. Nothing here changes
// during the run, so any thread may read it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/load/http/url.hpp"

namespace joist::load {

// The cause of an error when there is no connection to the proxy itself.
constexpr std::string_view proxy_unreachable = "proxy_unreachable";

struct Proxy {
    // Reads `[http://][USER:PASSWORD@]HOST[:PORT]`. If it cannot, the result has a `problem`.
    static Proxy parse(std::string_view text, std::string_view flag_or_variable);

    // The CONNECT request that asks for a tunnel to there.
    std::string tunnel_request(const Endpoint& to) const;
    // A request in HTTP/1.1, changed so that the proxy will pass it on to there.
    std::string forwarded(std::string_view request, const Endpoint& to) const;

    Endpoint endpoint;
    std::string authorization;  // a whole header line, or empty
    std::string source;         // the flag or variable that names it
    // Why it cannot be used. This never repeats the text, which may hold a password.
    std::string problem;
};

// A list of hosts, as in the variable no_proxy.
class HostList {
public:
    HostList() = default;
    // Commas or spaces separate the entries. Each is `*`, a domain or an address with an optional
    // port, or a range of addresses such as 10.0.0.0/8. A domain covers the names under it.
    explicit HostList(std::string_view text);

    bool covers(const Endpoint& endpoint) const;

private:
    std::vector<std::string> entries_;  // in lower case
};

struct ProxyRules {
    // Reads http_proxy, https_proxy and no_proxy, each in lower or else in upper case. It is for
    // the main thread, before there is any other.
    static ProxyRules from_environment();

    // Null if the endpoint is reached directly.
    const Proxy* choose(const Endpoint& endpoint) const;

    std::optional<Proxy> for_clear_text;
    std::optional<Proxy> for_tls;
    HostList exceptions;
    bool is_from_environment = false;
};

}  // namespace joist::load
