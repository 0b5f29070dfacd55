#include "tools/load/http/connection.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "ports/drivers/owned_port.hpp"
#include "ports/system/tls.hpp"
#include "tools/load/http/dialer.hpp"
#include "tools/load/http/wakeup.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

using namespace std::chrono_literals;

// Port events from the user, beside the reactor's.
constexpr unsigned has_request = 1 << 8;
constexpr unsigned close_requested = 1 << 9;

constexpr std::size_t read_bytes = std::size_t{64} << 10;
constexpr int reads_per_run = 4;
constexpr auto lookup_poll_interval = 200us;
// A request of this size may still be in the kernel's buffer when an early reply has come. No event
// tells when the server has taken it all, so that is polled for.
constexpr std::size_t least_upload_bytes = std::size_t{64} << 10;
constexpr auto upload_poll_interval = 1ms;
// Some servers close after every reply without saying so. One that does has done it by then.
constexpr auto time_for_a_close = 20ms;
constexpr int request_timeout_status = 408;

class HttpPort final : public OwnedPort, private Channel {
public:
    HttpPort(Pid owner, OriginCache& origins, Endpoint endpoint, std::shared_ptr<Exchange> exchange)
        : OwnedPort(owner),
          origins_(origins),
          endpoint_(std::move(endpoint)),
          exchange_(std::move(exchange)) {}

private:
    enum class Stage : std::uint8_t {
        closed,
        connecting,
        securing,
        open,
        holding_back,  // a request, until it is known whether the server is closing
        uploading      // the rest of a request whose reply has come
    };

    Term call(Caller caller, Term /*name*/, std::span<const Term> /*arguments*/) override {
        return caller.if_closed;
    }
    std::string name() const override { return endpoint_.url(); }

    void become_ready(unsigned events) override {
        may_read_ |= (events & Reactor::readable) != 0 || (tls_ != nullptr && events < has_request);
        has_hung_up_ |= (events & Reactor::hung_up) != 0;
        has_new_request_ |= (events & has_request) != 0;
        if ((events & close_requested) != 0) close();
    }

    void time_out(TimerId timer) override {
        if (timer == alarm_) alarm_ = TimerId::none;
        has_timer_fired_ = true;
    }

    void shut() override {
        if (has_new_request_ || is_busy()) finish("connection_closed");
        if (alarm_ != TimerId::none) host().timers().cancel_timer(alarm_, ReferenceId::none);
        disconnect();
        is_finished = true;
    }

    // Whatever has arrived is read before the deadline is checked, since the delay may have been
    // the generator's own.
    void proceed() override {
        if (!is_busy() && stage_ == Stage::open && may_read_) check_for_close();
        if (std::exchange(has_new_request_, false)) {
            begin();
            if (stage_ == Stage::open && !exchange_->is_idempotent) {
                stage_ = Stage::holding_back;
                held_since_ = Instant::max();
            }
        }
        while (is_busy() && advance()) {
        }
        const bool has_fired = std::exchange(has_timer_fired_, false);
        if (stage_ == Stage::holding_back) return;
        if (is_busy() && has_fired && host().now() >= exchange_->deadline) finish(timeout_cause);
        if (is_busy()) wake_by(exchange_->deadline);
    }

    bool is_busy() const { return reader_ != nullptr; }

    // One timer serves many requests: it is left to run, and set again when it has fired.
    void wake_by(Instant time) {
        if (alarm_ != TimerId::none && alarm_time_ <= time) return;
        if (alarm_ != TimerId::none) host().timers().cancel_timer(alarm_, ReferenceId::none);
        alarm_ = host().timers().start_timer({alarm_time_ = time, id});
    }

    void begin() {
        JOIST_ASSERT(!exchange_->is_done.load(std::memory_order_relaxed));
        reader_ = ReplyReader::start(exchange_->reply, exchange_->reply_options);
        written_ = 0;
        has_received_ = false;
        constexpr std::uint8_t requests_between_moves = 16;
        // As a TCP socket does, it follows its process to another scheduler.
        if (stage_ != Stage::open || ++requests_since_move_ < requests_between_moves) return;
        requests_since_move_ = 0;
        if (!socket_.is_watched_by(port_host().reactor())) socket_.watch(port_host().reactor(), id);
    }

    // Each of these says whether there is more to do now.
    bool advance() {
        switch (stage_) {
        case Stage::closed: return open_socket();
        case Stage::connecting: return connect();
        case Stage::securing: return handshake();
        case Stage::holding_back: return avoid_closing_connection();
        case Stage::uploading: return finish_upload();
        case Stage::open: break;
        }
        return transfer();
    }

    // A request that cannot be sent again is worth a system call, a new connection, or a short wait
    // at the start of a run, not to send it into a connection that the server is closing.
    bool avoid_closing_connection() {
        const Instant now = host().now();
        stage_ = Stage::open;
        check_for_close();
        if (stage_ == Stage::open && !origin_->keeps_alive) {
            if (now < idle_since_ + time_for_a_close) {
                stage_ = Stage::holding_back;
                held_since_ = std::min(held_since_, now);
                wake_by(idle_since_ + time_for_a_close);
                return false;
            }
            origin_->keeps_alive = true;
        }
        if (stage_ == Stage::open && origin_->is_near_idle_limit(now - idle_since_)) disconnect();
        exchange_->held_back = now - std::min(held_since_, now);
        exchange_->deadline += exchange_->held_back;
        return true;
    }

    bool open_socket() {
        if (origin_ == nullptr) origin_ = origins_.find(endpoint_, host().now());
        if (!origin_->is_ready) {
            wake_by(host().now() + lookup_poll_interval);
            return false;
        }
        if (origin_->addresses.empty()) return finish(std::exchange(origin_, nullptr)->cause);
        dialer_ = std::make_unique<Dialer>(*origin_, host().now(), exchange_->deadline);
        stage_ = Stage::connecting;
        return true;
    }

    bool connect() {
        const int error = dialer_->advance(port_host().reactor(), id, host().now());
        if (error == EINPROGRESS) {
            wake_by(std::min(dialer_->next_try(), exchange_->deadline));
            return false;
        }
        if (error != 0) return finish(cause_of(host().atoms(), error));
        socket_ = dialer_->take_socket();
        address_ = dialer_->address();
        dialer_.reset();
        ++exchange_->connections;
        if (endpoint_.is_secure)
            tls_ = TlsSession::start(*origin_->tls, socket_.number(), endpoint_.host);
        stage_ = endpoint_.is_secure ? Stage::securing : Stage::open;
        return true;
    }

    bool handshake() {
        const int error = tls_->handshake();
        if (error != 0) return error != EAGAIN && fail(error);
        stage_ = Stage::open;
        return true;
    }

    Channel& channel() { return tls_ != nullptr ? static_cast<Channel&>(*tls_) : *this; }
    Transfer read(std::span<char> room) override {
        return transferred(recv(socket_.number(), room.data(), room.size(), 0));
    }
    Transfer write(std::string_view bytes) override {
        return transferred(::send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    }

    // Gives 0 once all of it is written, or EAGAIN, or an error.
    int write_request() {
        for (const std::string_view request = exchange_->request; written_ < request.size();) {
            const Transfer put = channel().write(request.substr(written_));
            written_ += put.bytes;
            bytes_out += put.bytes;
            exchange_->bytes_sent += put.bytes;
            if (put.error != 0) return put.error;
        }
        return 0;
    }

    // A server may answer, and close, before it has read all of a request.
    bool transfer() {
        const int write_error = write_request();
        if (write_error != 0 && write_error != EAGAIN) may_read_ = has_hung_up_ = true;
        for (int reads = 0; may_read_; ++reads) {
            if (reads == reads_per_run) {
                run_again();
                return false;
            }
            std::array<char, read_bytes> room;
            const Transfer got = channel().read(room);
            if (got.error == EAGAIN) return may_read_ = false;
            if (got.bytes == 0)
                return handle_disconnect(got.error != 0 || write_error == EAGAIN ? got.error
                                                                                 : write_error);
            may_read_ = got.bytes == room.size() || has_hung_up_ || tls_ != nullptr;
            bytes_in += got.bytes;
            exchange_->bytes_received += got.bytes;
            has_received_ = true;
            const std::string_view cause = reader_->take({room.data(), got.bytes});
            if (!cause.empty()) return finish(cause);
            if (reader_->is_done()) return accept_reply();
        }
        return false;
    }

    // The connection has ended, cleanly if `error` is 0. If it had been idle, the server may have
    // been closing it as the request came. That looks just like a server that read the request and
    // then failed, so only a request that does no harm twice is sent again. The new connection has
    // not been idle, so there is no third try.
    bool handle_disconnect(int error) {
        if (is_reused_ && !has_received_) {
            origin_->idle_limit = host().now() - idle_since_;
            if (exchange_->is_idempotent || written_ == 0) return resend();
        }
        if (error != 0) return fail(error);
        const std::string_view cause = reader_->take_end();
        return cause.empty() ? accept_reply() : finish(cause);
    }

    bool accept_reply() {
        const int status = exchange_->reply.status;
        // Some servers send this as they close an idle connection.
        if (status == request_timeout_status && is_reused_ && exchange_->is_idempotent &&
            !reader_->keeps_alive())
            return resend();
        // Any other status says that the rest of the body is not wanted.
        const bool is_accepted = status / 100 == 2;
        const std::size_t size = exchange_->request.size();
        if (!is_accepted || (written_ == size && size < least_upload_bytes)) return finish("");
        stage_ = Stage::uploading;
        return true;
    }

    bool finish_upload() {
        if (const int error = write_request()) return error != EAGAIN && fail(error);
        int unacknowledged = 0;
        ioctl(socket_.number(), SIOCOUTQ, &unacknowledged);
        if (unacknowledged == 0) {
            stage_ = Stage::open;
            return finish("");
        }
        if (has_been_reset()) return fail(ECONNRESET);
        wake_by(host().now() + upload_poll_interval);
        return false;
    }

    // A read may already have taken the error, but a write of nothing fails every time.
    bool has_been_reset() const {
        return ::send(socket_.number(), "", 0, MSG_NOSIGNAL) < 0 && errno != EAGAIN;
    }

    bool resend() {
        disconnect();
        if (written_ != 0) ++exchange_->resent;
        exchange_->reply = {};
        begin();
        return true;
    }

    bool fail(int error) {
        if (error != EPROTO || tls_ == nullptr) return finish(cause_of(host().atoms(), error));
        return finish(atom_text(tls_->failure(arena())[1][0]));
    }

    bool finish(std::string_view error) {
        Exchange& exchange = *exchange_;
        idle_since_ = exchange.ended = host().now();
        exchange.error = error;
        if (is_reused_ && has_received_ && !origin_->keeps_alive) origin_->keeps_alive = true;
        // A new connection's first request tells whether its address is alive.
        if (!is_reused_ && socket_.is_open()) {
            has_received_ ? origin_->mark_alive(address_)
                          : origin_->mark_dead(address_, exchange.ended);
        }
        is_reused_ = error.empty() && reader_->keeps_alive() && !exchange.asks_to_close &&
                     written_ == exchange.request.size();
        if (!is_reused_) disconnect();
        reader_.reset();
        JOIST_ASSERT(!exchange.is_done.load(std::memory_order_relaxed));
        const Pid waiter = exchange.waiter;
        exchange.is_done.store(true, std::memory_order_release);
        wake(host(), waiter);
        return false;
    }

    // Between requests, whatever comes is the end of the connection.
    void check_for_close() {
        std::array<char, 1> room{};
        may_read_ = false;
        if (channel().read(room).error == EAGAIN) return;
        origin_->idle_limit = host().now() - idle_since_;
        disconnect();
    }

    void disconnect() {
        if (tls_ != nullptr && stage_ == Stage::open) tls_->send_close_notify();
        tls_.reset();
        dialer_.reset();
        socket_.close();
        stage_ = Stage::closed;
        is_reused_ = may_read_ = has_hung_up_ = false;
    }

    OriginCache& origins_;
    const Endpoint endpoint_;
    const std::shared_ptr<Exchange> exchange_;
    std::shared_ptr<Origin> origin_;
    std::unique_ptr<Dialer> dialer_;  // while it connects
    Descriptor socket_;
    std::unique_ptr<TlsSession> tls_;
    std::unique_ptr<ReplyReader> reader_;  // while there is a request
    TimerId alarm_ = TimerId::none;
    Instant alarm_time_;
    Instant idle_since_;
    Instant held_since_;
    std::size_t written_ = 0;
    std::size_t address_ = 0;
    Stage stage_ = Stage::closed;
    std::uint8_t requests_since_move_ = 0;
    bool has_new_request_ = false;
    bool is_reused_ = false;
    bool has_received_ = false;  // any byte of the present reply
    bool may_read_ = false;
    bool has_hung_up_ = false;
    bool has_timer_fired_ = false;
};

}  // namespace

// The main process owns the port, which thus outlives a user's process that crashes.
Connection::Connection(Runtime& runtime, OriginCache& origins, const Endpoint& endpoint)
    : endpoint_(endpoint), prefix_(endpoint.url()) {
    if (const Port* port = runtime.ports().add(
            std::make_unique<HttpPort>(runtime.main(), origins, endpoint, exchange_)))
        port_ = port->id;
}

void Connection::send(Host& host) {
    JOIST_ASSERT(exchange_->is_done.load(std::memory_order_relaxed));
    exchange_->is_done.store(false, std::memory_order_relaxed);
    if (port_.is_port() && host.deliver(Pid(port_), host.make_signal(SignalKind::port_event,
                                                                     Term::small(has_request))))
        return;
    exchange_->error = out_of_descriptors;
    exchange_->ended = host.now();
    exchange_->is_done = true;
}

void Connection::close(Host& host) {
    if (port_.is_port())
        host.deliver(Pid(port_),
                     host.make_signal(SignalKind::port_event, Term::small(close_requested)));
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
