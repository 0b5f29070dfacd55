// A stream of bytes that never blocks: a socket, a pair of pipes, or TLS over a socket. One thread
// at a time may use it.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <span>
#include <string>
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

// Bytes that are added at one end and taken from the other. It holds no memory while it is empty.
class ByteQueue {
public:
    std::string_view view() const { return std::string_view(bytes_).substr(taken_); }
    std::size_t size() const { return bytes_.size() - taken_; }
    bool empty() const { return size() == 0; }

    void add(std::string_view more) { bytes_ += more; }
    void take(std::size_t count) {
        taken_ += count;
        if (taken_ <= size()) return;
        std::string(view()).swap(bytes_);
        taken_ = 0;
    }
    void clear() { take(size()); }

private:
    std::string bytes_;
    std::size_t taken_ = 0;
};

}  // namespace joist
