// TLS on OpenSSL, over a socket that does not block. One thread at a time may use a session.
#pragma once

#include <memory>

#include "ports/drivers/channel.hpp"
#include "vm/term/arena.hpp"

namespace joist {

// The role is `client` or `server`. Gives {ok, Context} or {error, {options, What}}.
Term make_tls_context(Arena& heap, Term role, Term options);

// Its errors are those of the socket, and EPROTO for one of TLS itself.
class TlsSession : public Channel {
public:
    // `context` is what make_tls_context() gave. A client checks the server's certificate
    // against `host_name`, unless that is empty. Null if there is no such context.
    static std::unique_ptr<TlsSession> start(Term context, int socket,
                                             const std::string& host_name);

    // Gives 0 once it is done.
    virtual int shake_hands() = 0;
    virtual void say_goodbye() = 0;
    // After EPROTO: {tls_alert, {Name, Text}}.
    virtual Term failure(Arena& arena) const = 0;

    bool reads_all() const final { return false; }
};

}  // namespace joist
