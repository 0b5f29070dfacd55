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

    // For a client, before the handshake: the protocols to offer by ALPN, best first, each after a
    // byte with its length.
    virtual void offer_protocols(std::string_view list) = 0;
    // After the handshake: the one that the server chose, or "".
    virtual std::string_view chosen_protocol() const = 0;

    // From now on it takes many records from the socket at a time, which saves system calls.
    virtual void buffer_reads() = 0;
    // After a read that gave bytes, if it buffers reads: whether it has handed over all that the
    // socket held when it last read from there.
    virtual bool is_drained() = 0;

    // Advances the handshake. Gives 0 once it is done, and otherwise an error such as EAGAIN.
    virtual int handshake() = 0;
    // Sends the alert close_notify, which tells the peer that no data was cut off. False while the
    // socket has no room for that.
    virtual bool send_close_notify() = 0;
    // After EPROTO: {tls_alert, {Name, Text}}.
    virtual Term failure(Arena& arena) const = 0;

    bool reads_all() const final { return false; }
};

}  // namespace joist
