// Posts to one URL, and waits for the reply. It is apart from the test's own client, so it counts
// in no figure, and takes none of that client's settings. One thread at a time may use it.
#pragma once

#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "ports/system/sockets.hpp"
#include "ports/system/tls_context.hpp"
#include "tools/load/http/reply.hpp"
#include "tools/load/http/url.hpp"
#include "tools/text/quantities.hpp"

namespace joist::load {

class HttpPoster {
public:
    // Looks the host up. `headers` are whole lines. Throws std::runtime_error.
    HttpPoster(const Url& url, std::string_view headers);

    // Each post has a new connection. Throws std::runtime_error if there is no whole reply in that
    // time, or once a stop is requested.
    Reply post(std::string_view body, Duration limit, const std::stop_token& stop) const;

private:
    std::string host_;
    std::string head_;  // up to the length of the body
    std::vector<Address> addresses_;
    std::shared_ptr<const TlsContext> tls_;
};

}  // namespace joist::load
