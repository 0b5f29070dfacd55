#include "tools/load/transport/dialer.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include <algorithm>

namespace joist::load {
namespace {

// How long one address is tried before the next is tried beside it, as RFC 8305 recommends.
constexpr std::chrono::milliseconds usual_patience{250};
// No event tells when the full backlog of a Unix socket has room again.
constexpr std::chrono::milliseconds backlog_poll_interval{1};

}  // namespace

// However short the deadline, every address is tried in the first half of the time.
Dialer::Dialer(Origin& origin, Instant now, Instant deadline)
    : origin_(origin),
      order_(origin.next_order(now)),
      attempt_delay_(std::min<Duration>(usual_patience,
                                        (deadline - now) / static_cast<int>(2 * order_.size()))) {}

int Dialer::advance(Reactor& reactor, Term port, Instant now) {
    for (;;) {
        for (std::size_t i = 0; i < attempts_.size();) {
            const int status = status_of(attempts_[i]);
            if (status == 0) {
                for (std::size_t loser = 0; loser < i; ++loser)
                    origin_.mark_dead(attempts_[loser].address, now);
                attempts_.resize(i + 1);
                return 0;
            }
            if (status == EINPROGRESS) {
                ++i;
                continue;
            }
            note_failure(attempts_[i].address, status, now);
            attempts_.erase(attempts_.begin() + static_cast<std::ptrdiff_t>(i));
        }
        if (next_ == order_.size()) return attempts_.empty() ? error_ : EINPROGRESS;
        if (!attempts_.empty() && now < next_try_) return EINPROGRESS;
        next_try_ = now + attempt_delay_;
        if (const int error = start_next(reactor, port))
            note_failure(order_[next_ - 1], error, now);
    }
}

Instant Dialer::next_try(Instant now) const {
    if (is_unix()) return now + backlog_poll_interval;
    return next_ < order_.size() ? next_try_ : Instant::max();
}

// Gives 0 if the attempt is under way.
int Dialer::start_next(Reactor& reactor, Term port) {
    const std::size_t address = order_[next_++];
    Attempt attempt{Descriptor(socket(origin_.addresses[address].storage.ss_family,
                                      SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)),
                    address};
    if (!attempt.socket.is_open()) return errno;
    const int on = 1;
    if (!is_unix()) setsockopt(attempt.socket.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (const int status = status_of(attempt); status != 0 && status != EINPROGRESS) return status;
    if (const int error = attempt.socket.watch(reactor, port))
        return error == ENOSPC ? ENOMEM : error;
    attempts_.push_back(std::move(attempt));
    return 0;
}

// An event does not say which socket it is for, so this asks by calling connect() again.
int Dialer::status_of(const Attempt& attempt) const {
    const SocketAddress& address = origin_.addresses[attempt.address];
    if (connect(attempt.socket.number(), address.data(), address.size) == 0 || errno == EISCONN)
        return 0;
    if (is_unix() && errno == EAGAIN) return EINPROGRESS;
    if (is_unix() && errno == ENOENT) return ECONNREFUSED;
    return errno == EALREADY ? EINPROGRESS : errno;
}

void Dialer::note_failure(std::size_t address, int error, Instant now) {
    // That this machine lacks an address family says little, so any other error is reported first.
    const bool is_telling = error != EAFNOSUPPORT && error != EADDRNOTAVAIL && error != ENETUNREACH;
    if (error_ == 0 || is_telling) error_ = error;
    const bool is_ours = error == EMFILE || error == ENFILE || error == ENOMEM || error == ENOBUFS;
    if (!is_ours) origin_.mark_dead(address, now);
    next_try_ = now;
}

}  // namespace joist::load
