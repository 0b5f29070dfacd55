#include "tools/load/transport/transport.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include <array>
#include <utility>

#include "tools/load/http/reply.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "tools/load/transport/dialer.hpp"
#include "vm/assert.hpp"
#include "vm/term/atom.hpp"

namespace joist::load {
namespace {

constexpr std::chrono::microseconds lookup_poll_interval{200};
// The proxy was reached, but made no tunnel.
constexpr std::string_view proxy_refused = "proxy_refused";

// As TlsSession::offer_protocols() takes them.
std::string_view protocols_of(Offer offer) {
    constexpr std::string_view both = "\x02h2\x08http/1.1";
    if (offer == Offer::either) return both;
    return offer == Offer::http2 ? both.substr(0, 3) : both.substr(3);
}

bool is_generators_fault(std::string_view cause) {
    return cause == out_of_descriptors || cause == out_of_local_ports || cause == out_of_memory;
}

}  // namespace

struct Transport::Attempt {
    Attempt(Origin& target, Instant now, Instant deadline) : dialer(target, now, deadline) {}

    Dialer dialer;
    std::string unsent;  // of the request for a tunnel
    std::size_t reply_bytes = 0;
    Reply reply;
    std::unique_ptr<ReplyReader> reader;
};

// The arguments of open().
struct Transport::Call {
    Instant now() const { return host.reactor().now(); }
    AtomTable& atoms() const { return host.host().atoms(); }

    const Endpoint& endpoint;
    PortHost& host;
    Term port;
    Instant deadline;
    PhaseClock& clock;
};

Transport::Transport(OriginCache& origins, Traffic& traffic, Offer offer)
    : origins_(origins), traffic_(traffic), offer_(offer) {}

Transport::~Transport() = default;

Transport::Opening Transport::open(const Endpoint& endpoint, PortHost& host, Term port,
                                   Instant deadline, PhaseClock& clock) {
    const Call call{endpoint, host, port, deadline, clock};
    switch (stage_) {
    case Stage::closed:
    case Stage::looking_up: return look_up(call);
    case Stage::connecting: return connect(call);
    case Stage::tunnelling: return tunnel(call);
    case Stage::securing: return secure(call);
    case Stage::open: break;
    }
    return {.is_open = true};
}

Transport::Opening Transport::look_up(const Call& call) {
    const Instant now = call.now();
    if (std::exchange(stage_, Stage::looking_up) == Stage::closed) {
        call.clock.begin(Phase::lookup, now);
        first_reactor_ = &call.host.reactor();
        origin_ = origins_.find(call.endpoint, now);
    }
    if (!origin_->is_ready) return {.next_try = now + lookup_poll_interval};
    if (origin_->addresses.empty()) return fail(origin_->cause, now);
    call.clock.begin(Phase::connect, now);
    attempt_ = std::make_unique<Attempt>(*origin_, now, call.deadline);
    stage_ = Stage::connecting;
    return connect(call);
}

Transport::Opening Transport::connect(const Call& call) {
    const Instant now = call.now();
    Dialer& dialer = attempt_->dialer;
    const int error = dialer.advance(call.host.reactor(), call.port, now);
    if (error == EINPROGRESS) return {.next_try = dialer.next_try(now)};
    if (error != 0) {
        const std::string_view cause = cause_of(call.atoms(), error);
        const bool is_of_proxy = origin_->proxy != nullptr && !is_generators_fault(cause);
        return fail(is_of_proxy ? proxy_unreachable : cause, now);
    }
    socket_ = dialer.take_socket();
    address_ = dialer.address();
    is_address_judged_ = false;
    ++traffic_.connections;
    if (!needs_tunnel()) return begin_securing(call);
    attempt_->unsent = origin_->proxy->tunnel_request(call.endpoint);
    attempt_->reader = ReplyReader::start(attempt_->reply, {.has_no_body = true});
    stage_ = Stage::tunnelling;
    return tunnel(call);
}

bool Transport::needs_tunnel() const {
    return origin_->proxy != nullptr &&
           (origin_->tls != nullptr || offer_ == Offer::http2 || offer_ == Offer::upgrade);
}

bool Transport::may_speak_http2(const Endpoint& endpoint) const {
    if (is_open()) return speaks_http2_;
    if (offer_ != Offer::either) return offer_ == Offer::http2;
    return endpoint.is_secure && (origin_ == nullptr || !origin_->prefers_http1);
}

const Proxy* Transport::forwarding_proxy() const {
    return needs_tunnel() ? nullptr : origin_->proxy;
}

// The server's first bytes may come with the proxy's reply. They are left in the socket.
Transport::Opening Transport::tunnel(const Call& call) {
    const int number = socket_.number();
    for (std::string& unsent = attempt_->unsent; !unsent.empty();) {
        const Transfer put = transferred(send(number, unsent.data(), unsent.size(), MSG_NOSIGNAL));
        if (put.error == EAGAIN) return {};
        if (put.error != 0) return fail(proxy_refused, call.now());
        unsent.erase(0, put.bytes);
    }
    for (ReplyReader& reader = *attempt_->reader; !reader.is_done();) {
        std::array<char, 4096> room;
        const Transfer got = transferred(recv(number, room.data(), room.size(), MSG_PEEK));
        if (got.error == EAGAIN) return {};
        if (got.bytes == 0 || !reader.take({room.data(), got.bytes}).empty())
            return fail(proxy_refused, call.now());
        const std::size_t used = got.bytes - (reader.is_done() ? reader.rest().size() : 0);
        // The reader counts no empty lines before a reply, and this loop lets no other task run.
        attempt_->reply_bytes += used;
        if (attempt_->reply_bytes > most_head_bytes ||
            transferred(recv(number, room.data(), used, 0)).bytes != used)
            return fail(proxy_refused, call.now());
    }
    const int status = attempt_->reply.status;
    // Some proxies give 401, and not 407, for a wrong password.
    if (status == 407 || status == 401) return fail("proxy_auth_required", call.now());
    if (status / 100 != 2) return fail(proxy_refused, call.now());
    may_read_ = true;
    return begin_securing(call);
}

Transport::Opening Transport::begin_securing(const Call& call) {
    attempt_.reset();
    if (!call.endpoint.is_secure) {
        speaks_http2_ = offer_ == Offer::http2;
        stage_ = Stage::open;
        return {.is_open = true};
    }
    call.clock.begin(Phase::tls, call.now());
    tls_ = TlsSession::start(*origin_->tls, socket_.number(), call.endpoint.host);
    tls_->offer_protocols(protocols_of(offer_));
    tls_->buffer_reads();
    stage_ = Stage::securing;
    return secure(call);
}

Transport::Opening Transport::secure(const Call& call) {
    const int error = tls_->handshake();
    if (error == EAGAIN) return {};
    if (error != 0) return fail(cause_of(call.atoms(), error), call.now());
    speaks_http2_ = tls_->chosen_protocol() == "h2";
    if (offer_ == Offer::http2 && !speaks_http2_) return fail(http2_unsupported, call.now());
    if (offer_ == Offer::either) origin_->prefers_http1 = !speaks_http2_;
    may_read_ = must_drain_ = true;
    stage_ = Stage::open;
    return {.is_open = true};
}

Transport::Opening Transport::fail(std::string_view cause, Instant now) {
    judge_address(false, now);
    close();
    return {.cause = cause};
}

void Transport::close() {
    if (tls_ != nullptr && stage_ == Stage::open) tls_->send_close_notify();
    tls_.reset();
    attempt_.reset();
    socket_.close();
    stage_ = Stage::closed;
    write_error_ = 0;
    may_read_ = has_hung_up_ = must_drain_ = false;
}

void Transport::judge_address(bool has_answered, Instant now) {
    if (std::exchange(is_address_judged_, true)) return;
    has_answered ? origin_->mark_alive(address_) : origin_->mark_dead(address_, now);
}

bool Transport::is_delivered() const {
    int unacknowledged = 0;
    ioctl(socket_.number(), SIOCOUTQ, &unacknowledged);
    return unacknowledged == 0;
}

// A read of TLS may have been waiting to write. If TLS has records in hand, it will give those
// without looking at the socket, and so cannot tell whether this event's bytes are among them.
void Transport::note_events(unsigned readiness) {
    has_hung_up_ |= (readiness & Reactor::hung_up) != 0;
    if ((readiness & Reactor::readable) == 0 && tls_ == nullptr) return;
    must_drain_ |= may_read_ && tls_ != nullptr;
    may_read_ = true;
}

Transfer Transport::read(std::span<char> room) {
    JOIST_ASSERT(is_open());
    const Transfer got = tls_ != nullptr
                             ? tls_->read(room)
                             : transferred(recv(socket_.number(), room.data(), room.size(), 0));
    if (got.bytes != 0) {
        traffic_.bytes_received += got.bytes;
        const bool is_drained = tls_ != nullptr ? tls_->is_drained() : got.bytes < room.size();
        may_read_ = !is_drained || must_drain_ || has_hung_up_;
        return got;
    }
    if (write_error_ != 0 && (got.error == 0 || got.error == EAGAIN)) return {0, write_error_};
    if (got.error == EAGAIN) may_read_ = must_drain_ = false;
    return got;
}

Transfer Transport::write(std::string_view bytes) {
    JOIST_ASSERT(is_open());
    if (write_error_ != 0) return {0, write_error_};
    const Transfer put =
        tls_ != nullptr
            ? tls_->write(bytes)
            : transferred(send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    traffic_.bytes_sent += put.bytes;
    if (put.error != 0 && put.error != EAGAIN) {
        write_error_ = put.error;
        may_read_ = has_hung_up_ = true;
    }
    return put;
}

// A read may already have taken the error, but a write of nothing fails every time.
bool Transport::has_been_reset() const {
    return send(socket_.number(), "", 0, MSG_NOSIGNAL) < 0 && errno != EAGAIN;
}

std::string_view Transport::cause_of(AtomTable& atoms, int error) const {
    if (error != EPROTO || tls_ == nullptr) return load::cause_of(atoms, error);
    LooseArena arena;
    const Term alert = tls_->failure(arena)[1][0];
    if (alert == "no_application_protocol"_atom && offer_ == Offer::http2) return http2_unsupported;
    return atom_text(alert);
}

std::string_view cause_of(AtomTable& atoms, int error) {
    switch (error) {
    case ECONNREFUSED: return "connection_refused";
    case ECONNRESET:
    case ECONNABORTED:
    case EPIPE: return "connection_reset";
    case ETIMEDOUT: return timeout_cause;
    case ENETUNREACH:
    case EHOSTUNREACH: return "unreachable";
    case EMFILE:
    case ENFILE: return out_of_descriptors;
    case EADDRNOTAVAIL:
    case EADDRINUSE: return out_of_local_ports;
    case ENOMEM:
    case ENOBUFS: return out_of_memory;
    default: return atom_text(posix_name(atoms, error));
    }
}

}  // namespace joist::load
