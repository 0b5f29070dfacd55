// TLS on OpenSSL, over a socket that does not block. One thread at a time may use a session.
#pragma once

#include <memory>

#include "ports/system/channel.hpp"
#include "ports/system/tls_context.hpp"

namespace joist {

// Its errors are those of the socket, and EPROTO for one of TLS itself.
class TlsSession : public Channel {
public:
    // A client asks for `host_name`, if there is one, and checks the server's certificate against
    // it. `read_ahead` is what has been taken from the socket already, and is read first.
    static std::unique_ptr<TlsSession> start(const TlsContext& context, int socket,
                                             std::optional<std::string> host_name,
                                             std::string_view read_ahead = {});

    // Gives 0 once it is done.
    virtual int shake_hands() = 0;
    // Tells the peer that it has had everything. False while the socket has no room for that.
    virtual bool say_goodbye() = 0;
    // After EPROTO: {tls_alert, {Name, Text}}.
    virtual Term failure(Arena& arena) const = 0;

    bool reads_all() const final { return false; }
};

}  // namespace joist
