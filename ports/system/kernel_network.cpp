#include "ports/system/kernel_network.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace joist {
namespace {

constexpr int socket_flags = SOCK_NONBLOCK | SOCK_CLOEXEC;

class KernelNetwork final : public Network {
public:
    int open(int family, int type) override { return ::socket(family, type | socket_flags, 0); }
    int close(int socket) override { return ::close(socket); }
    int bind(int socket, const sockaddr* own, socklen_t size) override {
        return ::bind(socket, own, size);
    }
    int listen(int socket, int backlog) override { return ::listen(socket, backlog); }
    int accept(int socket) override { return accept4(socket, nullptr, nullptr, socket_flags); }
    int connect(int socket, const sockaddr* peer, socklen_t size) override {
        return ::connect(socket, peer, size);
    }
    ssize_t send(int socket, std::string_view bytes, const sockaddr* peer,
                 socklen_t size) override {
        return sendto(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL, peer, size);
    }
    ssize_t receive(int socket, std::span<char> room, sockaddr* peer, socklen_t* size) override {
        return recvfrom(socket, room.data(), room.size(), 0, peer, size);
    }
    ssize_t bytes_in_flight(int socket) override {
        int count = 0;
        if (ioctl(socket, SIOCOUTQ, &count) != 0) return -1;
        sockaddr_storage peer{};
        socklen_t size = sizeof peer;
        return count != 0 && getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) == 0
                   ? count
                   : 0;
    }
    int shut_down(int socket, int how) override { return shutdown(socket, how); }
    int get_name(int socket, bool of_peer, sockaddr* address, socklen_t* size) override {
        return (of_peer ? getpeername : getsockname)(socket, address, size);
    }
    int set_option(int socket, int level, int name, const void* value, socklen_t size) override {
        return setsockopt(socket, level, name, value, size);
    }
    int get_option(int socket, int level, int name, void* value, socklen_t* size) override {
        return getsockopt(socket, level, name, value, size);
    }
};

}  // namespace

Network& kernel_network() {
    static KernelNetwork stateless;
    return stateless;
}

}  // namespace joist
