#include "tools/load/exporters/http_post.hpp"

#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <system_error>

#include "ports/system/resolver.hpp"
#include "ports/system/tls.hpp"
#include "tools/load/transport/network.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_answer_bytes = std::size_t{1} << 20;

// A connection whose calls wait, up to one deadline. They throw std::runtime_error.
class WaitingConnection {
public:
    WaitingConnection(Duration limit, std::stop_token stop)
        : deadline_(std::chrono::steady_clock::now() + limit), stop_(std::move(stop)) {}

    void connect_to_any(const std::vector<Address>& addresses) {
        int error = 0;
        for (const Address& address : addresses) {
            socket_ =
                Descriptor(socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
            if (socket_.is_open() && connect(socket_.number(), address.data(), address.size) == 0)
                return;
            error = errno;
            if (error != EINPROGRESS) continue;
            while (!await(POLLOUT)) {
            }
            socklen_t size = sizeof error;
            getsockopt(socket_.number(), SOL_SOCKET, SO_ERROR, &error, &size);
            if (error == 0) return;
        }
        fail(error);
    }

    void start_tls(const TlsContext& context, const std::string& host) {
        tls_ = TlsSession::start(context, socket_.number(), host);
        while (const int error = tls_->handshake()) retry_after(error, POLLIN);
    }

    void write(std::string_view bytes) {
        while (!bytes.empty()) {
            const Transfer done =
                tls_
                    ? tls_->write(bytes)
                    : transferred(send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
            if (done.error != 0) retry_after(done.error, POLLOUT);
            bytes.remove_prefix(done.bytes);
        }
    }

    // Gives nothing at the end of the connection.
    std::string_view read(std::span<char> room) {
        for (check_time();;) {
            const Transfer done =
                tls_ ? tls_->read(room)
                     : transferred(recv(socket_.number(), room.data(), room.size(), 0));
            if (done.error == 0) return {room.data(), done.bytes};
            retry_after(done.error, POLLIN);
        }
    }

private:
    [[noreturn]] static void fail(int error) {
        throw std::runtime_error(error == EPROTO ? "TLS failed; its certificate may not be trusted"
                                                 : std::generic_category().message(error));
    }

    void check_time() const {
        if (stop_.stop_requested() || std::chrono::steady_clock::now() > deadline_) fail(ETIMEDOUT);
    }

    // It returns after a moment even if the socket is not ready, so that a stop is noticed.
    bool await(short events) const {
        constexpr int moment_ms = 50;
        check_time();
        pollfd watched{socket_.number(), events, 0};
        return poll(&watched, 1, moment_ms) > 0;
    }

    void retry_after(int error, short events) const {
        if (error != EAGAIN) fail(error);
        await(events);
    }

    std::chrono::steady_clock::time_point deadline_;
    std::stop_token stop_;
    Descriptor socket_;
    std::unique_ptr<TlsSession> tls_;
};

}  // namespace

HttpPoster::HttpPoster(const Url& url, std::string_view headers)
    : host_(url.endpoint.host),
      head_(fmt::format(
          "POST {} HTTP/1.1\r\nHost: {}\r\nUser-Agent: joist\r\nConnection: close\r\n{}",
          url.target, url.endpoint.authority(), headers)),
      addresses_(resolve(host_, AF_UNSPEC, url.endpoint.port).addresses) {
    if (addresses_.empty())
        throw std::runtime_error(fmt::format("cannot find the host {}", printable(host_)));
    if (url.endpoint.is_secure) tls_ = TlsTrust().make_context();
    if (!url.credentials.empty())
        head_ += fmt::format("Authorization: {}\r\n", basic_authorization(url.credentials));
}

Reply HttpPoster::post(std::string_view body, Duration limit, const std::stop_token& stop) const {
    WaitingConnection connection(limit, stop);
    connection.connect_to_any(addresses_);
    if (tls_) connection.start_tls(*tls_, host_);
    connection.write(fmt::format("{}Content-Length: {}\r\n\r\n{}", head_, body.size(), body));
    Reply reply;
    const auto reader = ReplyReader::start(reply, {.most_body_bytes = most_answer_bytes});
    while (!reader->is_done()) {
        std::array<char, 4096> room;
        const std::string_view bytes = connection.read(room);
        const std::string_view cause = bytes.empty() ? reader->take_end() : reader->take(bytes);
        if (!cause.empty()) throw std::runtime_error(std::string(cause));
        if (bytes.empty()) break;
    }
    return reply;
}

}  // namespace joist::load
