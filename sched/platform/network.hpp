// The calls that drivers make on sockets, which never block. They are those of POSIX, and like
// those give -1 and set errno. Any thread that may run a port may use it.
#pragma once

#include <sys/socket.h>

#include <span>
#include <string_view>

namespace joist {

class Network {
public:
    virtual int open(int family, int type) = 0;
    virtual int close(int socket) = 0;
    virtual int bind(int socket, const sockaddr* own, socklen_t size) = 0;
    virtual int listen(int socket, int backlog) = 0;
    virtual int accept(int socket) = 0;
    virtual int connect(int socket, const sockaddr* peer, socklen_t size) = 0;
    // For both, the peer may be null.
    virtual ssize_t send(int socket, std::string_view bytes, const sockaddr* peer,
                         socklen_t size) = 0;
    virtual ssize_t receive(int socket, std::span<char> room, sockaddr* peer, socklen_t* size) = 0;
    // The bytes that were sent on a connection and have yet to reach its peer. None if it is
    // broken.
    virtual ssize_t bytes_in_flight(int socket) = 0;
    virtual int shut_down(int socket, int how) = 0;
    virtual int get_name(int socket, bool of_peer, sockaddr* address, socklen_t* size) = 0;
    virtual int set_option(int socket, int level, int name, const void* value, socklen_t size) = 0;
    virtual int get_option(int socket, int level, int name, void* value, socklen_t* size) = 0;

protected:
    ~Network() = default;
};

}  // namespace joist
