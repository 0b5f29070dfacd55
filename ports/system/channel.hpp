// A stream of bytes that never blocks: a socket, a pair of pipes, or TLS over a socket. One thread
// at a time may use it.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <span>
#include <string_view>

namespace joist {

struct Transfer {
    std::size_t bytes = 0;  // for a read without an error, zero is the end
    int error = 0;          // EAGAIN until the descriptor is ready again
};

class Channel {
public:
    virtual ~Channel() = default;

    virtual Transfer read(std::span<char> room) = 0;
    virtual Transfer write(std::string_view bytes) = 0;
    // Whether a read that does not fill its room has taken all that there was.
    virtual bool reads_all() const { return true; }
};

inline Transfer transferred(ssize_t outcome) {
    return outcome >= 0 ? Transfer{static_cast<std::size_t>(outcome)} : Transfer{0, errno};
}

}  // namespace joist
