// Addresses, and the options that every kind of socket has. For the thread that owns the terms.
#pragma once

#include <netinet/in.h>

#include "ports/system/descriptor.hpp"
#include "vm/packet/framing.hpp"

namespace joist {

class Address {
public:
    // `ip` is a tuple of four or eight numbers, or `any` or `loopback` in that family.
    static std::optional<Address> from_terms(Term ip, Term port, int family = AF_INET);

    int family() const { return data()->sa_family; }
    const sockaddr* data() const { return reinterpret_cast<const sockaddr*>(&storage_); }
    sockaddr* data() { return reinterpret_cast<sockaddr*>(&storage_); }
    Term ip(Arena& arena) const;
    Term port() const { return Term::small(ntohs(storage_.sin6_port)); }

    socklen_t size = sizeof(sockaddr_in6);

private:
    sockaddr_in6 storage_{};  // which has its port where a sockaddr_in has
};

// The option `active`: whether the owner is sent packets as messages, without calling `recv`.
class ActiveMode {
public:
    bool is_active() const { return mode_ != "false"_atom; }
    Term get() const { return mode_; }
    // False if it is not a mode. `ran_out` is set if a count has come to zero.
    bool set(Term mode, bool& ran_out);
    // Counts one message as sent. True if that has used up an {active, N}.
    bool use_one();

private:
    Term mode_ = "true"_atom;
};

// Every term here is immediate.
struct SocketOptions {
    bool is_for_stream = true;
    ActiveMode active;
    bool has_run_out = false;  // an {active, N} is used up, and the owner has yet to be told
    Term mode = "list"_atom;
    Term packet = Term::small(0);
    Term packet_size = Term::small(0);
    Term buffer = Term::small(65536);  // the longest line or datagram
    bool is_buffer_chosen = false;     // otherwise it grows with `recbuf`
    // The driver lingers, since the kernel would block the thread that closes the socket.
    Term lingers = "false"_atom;
    Term linger_seconds = Term::small(0);
    Term line_delimiter = Term::small('\n');
    Term exit_on_close = "true"_atom;
    Term show_econnreset = "false"_atom;
    Term send_timeout = "infinity"_atom;
    Term send_timeout_close = "false"_atom;
    Term high_watermark = Term::small(8192);
    Term low_watermark = Term::small(4096);
    Term delay_send = "false"_atom;

    bool resets_on_close() const {
        return lingers == "true"_atom && linger_seconds == Term::small(0);
    }

    // Sets them in order. Gives 0, the system's error, or EINVAL for an unknown or wrong option, in
    // which case nothing has changed.
    int set(const Descriptor& socket, std::span<const Term> options);
    // As set(), for the list that inet:setopts/2 takes. If it has an option twice, the first wins.
    int change(const Descriptor& socket, Term list);
    // The {Name, Value} of each option in the list `names`, or none() if one is unknown.
    Term get(Arena& arena, const Descriptor& socket, Term names) const;

private:
    bool take(Term option);
};

// The kind of socket that open_socket() makes.
struct SocketSpec {
    Network& network;
    int type;
    int family = AF_UNSPEC;
    Term port = Term::none();
    std::optional<int> backlog{};  // only a listener has one
};
// Makes a socket that does not block, sets the options, and binds it if `port` or the options say
// where. `family` is that of the peer, or AF_UNSPEC to go by the options. Gives errno, or 0.
int open_socket(Descriptor& socket, SocketSpec& opening, Term list, SocketOptions& options);

// The answer to `sockname`, `peername`, {setopts, List} or {getopts, Names}; none() for any other.
Term socket_request(Arena& arena, AtomTable& atoms, const Descriptor& socket,
                    SocketOptions& options, Term name, std::span<const Term> arguments);

}  // namespace joist
