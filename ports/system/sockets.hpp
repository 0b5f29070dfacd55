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

// Whether messages go to the owner unasked.
class ActiveMode {
public:
    bool is_active() const { return mode_ != "false"_atom; }
    Term get() const { return mode_; }
    // False if it is not a mode. `ran_out` is set if a count has come to zero.
    bool set(Term mode, bool& ran_out);
    // After a message. True if a count has run out.
    bool use_one();

private:
    Term mode_ = "true"_atom;
};

// Every term here is immediate.
struct SocketOptions {
    ActiveMode active;
    bool has_run_out = false;  // the owner has yet to be told
    Term mode = "list"_atom;
    Term packet = Term::small(0);
    Term packet_size = Term::small(0);
    Term buffer = Term::small(65536);  // the longest line
    Term line_delimiter = Term::small('\n');
    Term exit_on_close = "true"_atom;
    Term show_econnreset = "false"_atom;
    Term send_timeout = "infinity"_atom;
    Term send_timeout_close = "false"_atom;
    Term high_watermark = Term::small(8192);
    Term low_watermark = Term::small(4096);
    Term delay_send = "false"_atom;

    // Gives 0, EINVAL for an unknown or wrong option, or the system's error.
    int set(const Descriptor& socket, Term list);
    // A list of pairs, or none().
    Term get(Arena& arena, const Descriptor& socket, Term names) const;
};

// Makes a socket that does not block, sets the options, and binds it if `port` or the options say
// where. `family` is that of the peer, or AF_UNSPEC to go by the options. Gives errno, or 0.
struct Opening {
    Network& network;
    int type;
    int family = AF_UNSPEC;
    Term port = Term::none();
    int backlog = 128;
};
int open_socket(Descriptor& socket, Opening& opening, Term list, SocketOptions& options);

// The answer to `sockname`, `peername`, {setopts, List} or {getopts, Names}; none() for any other.
Term socket_request(Arena& arena, AtomTable& atoms, const Descriptor& socket,
                    SocketOptions& options, Term name, std::span<const Term> arguments);

}  // namespace joist
