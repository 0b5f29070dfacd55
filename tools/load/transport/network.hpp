// How a test reaches its servers: whom it trusts, which protocols it offers, and by which way its
// connections go. It does not change during the run, so any thread may read it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ports/system/tls_context.hpp"
#include "tools/load/http/url.hpp"
#include "tools/load/transport/proxy.hpp"

namespace joist::load {

// What a client is ready to speak on a connection.
enum class Offer : std::uint8_t {
    either,  // TLS negotiates HTTP/2 or HTTP/1.1, and clear text is HTTP/1.1
    http1,
    http2,   // in clear text too. A server that lacks it gives the error `http2_unsupported`
    upgrade  // HTTP/1.1 that will turn into another protocol, so a proxy must tunnel it
};

struct TlsTrust {
    // The context for TlsSession. Throws std::runtime_error.
    std::shared_ptr<const TlsContext> make_context() const;

    bool verifies = true;
    std::string ca_file{};  // empty for the system's
    // What the client presents to a server that asks. The key may be in the certificate's file.
    std::string certificate_file{};
    std::string key_file{};
    std::string key_password{};
};

// Addresses that are used for a host and port instead of a lookup.
struct FixedHost {
    // Reads `HOST:PORT:ADDRESS[,ADDRESS...]`. Throws std::runtime_error.
    static FixedHost parse(std::string_view text);

    std::string host;
    std::uint16_t port = 0;
    std::vector<std::string> addresses{};  // in numbers
};

struct NetworkSettings {
    // Each is null if there is none for that endpoint.
    const FixedHost* fixed_host_for(const Endpoint& endpoint) const;
    const Proxy* proxy_for(const Endpoint& endpoint) const;

    Offer http = Offer::either;  // for HTTP requests
    TlsTrust trust;
    std::vector<FixedHost> fixed_hosts;
    std::string unix_socket;  // if it is not empty, every connection goes there
    ProxyRules proxies;
};

}  // namespace joist::load
