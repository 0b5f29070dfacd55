#include "tools/load/http/connection.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>

#include "ports/drivers/owned_port.hpp"
#include "ports/system/tls.hpp"
#include "tools/load/figures/figures.hpp"
#include "tools/load/run/waking.hpp"

namespace joist::load {
namespace {

using namespace std::chrono_literals;

// Port events from the user, beside the reactor's.
constexpr unsigned has_request = 1 << 8;
constexpr unsigned is_dismissed = 1 << 9;

constexpr std::size_t read_bytes = std::size_t{64} << 10;
constexpr int reads_per_run = 4;
constexpr auto lookup_poll_interval = 200us;
constexpr auto time_for_a_reset = 20ms;

class HttpPort final : public OwnedPort, private Channel {
public:
    HttpPort(Pid owner, Origins& origins, Site site, std::shared_ptr<Exchange> exchange)
        : OwnedPort(owner),
          origins_(origins),
          site_(std::move(site)),
          exchange_(std::move(exchange)) {}

private:
    enum class Stage : std::uint8_t { closed, connecting, securing, open, doubting };

    Term call(Caller caller, Term /*name*/, std::span<const Term> /*arguments*/) override {
        return caller.if_closed;
    }
    std::string name() const override { return site_.url(); }

    void become_ready(unsigned events) override {
        may_read_ |= (events & Reactor::readable) != 0 || (tls_ != nullptr && events < has_request);
        has_hung_up_ |= (events & Reactor::hung_up) != 0;
        is_asked_ |= (events & has_request) != 0;
        if ((events & is_dismissed) != 0) close();
    }

    void time_out(TimerId timer) override {
        if (timer == alarm_) alarm_ = TimerId::none;
        has_timer_fired_ = true;
    }

    void shut() override {
        if (is_asked_ || is_busy()) finish("connection_closed");
        if (alarm_ != TimerId::none) host().cancel_timer(alarm_, ReferenceId::none);
        disconnect();
        is_finished = true;
    }

    // What has come is read before the deadline is looked at: the delay may have been ours.
    void proceed() override {
        if (!is_busy() && stage_ == Stage::open && may_read_) notice_end();
        if (std::exchange(is_asked_, false)) begin();
        while (is_busy() && advance()) {
        }
        const bool has_fired = std::exchange(has_timer_fired_, false);
        if (is_busy() && has_fired && host().now() >= exchange_->deadline) finish(timed_out);
        if (is_busy()) wake_by(exchange_->deadline);
    }

    bool is_busy() const { return reader_ != nullptr; }

    // One timer serves many requests: it is left to run, and set again when it has fired.
    void wake_by(Instant time) {
        if (alarm_ != TimerId::none && alarm_time_ <= time) return;
        if (alarm_ != TimerId::none) host().cancel_timer(alarm_, ReferenceId::none);
        alarm_ = host().start_timer({alarm_time_ = time, id});
    }

    void begin() {
        reader_ = ReplyReader::start(exchange_->reply, exchange_->expectation);
        written_ = 0;
        has_heard_ = false;
        address_ = 0;
        connect_error_ = 0;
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
        case Stage::securing: return shake_hands();
        case Stage::doubting: return settle_doubt();
        case Stage::open: break;
        }
        return transfer();
    }

    bool open_socket() {
        if (origin_ == nullptr) origin_ = origins_.find(site_, host().now());
        if (!origin_->is_ready) {
            wake_by(host().now() + lookup_poll_interval);
            return false;
        }
        if (origin_->addresses.empty()) return finish(std::exchange(origin_, nullptr)->cause);
        if (const std::size_t good = origin_->good_address; good != Origin::none) address_ = good;
        socket_ = Descriptor(socket(origin_->addresses[address_].family(),
                                    SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
        if (!socket_.is_open()) return try_next_address(errno);
        const int on = 1;
        setsockopt(socket_.number(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        stage_ = Stage::connecting;
        if (connect_status() != EINPROGRESS && errno != 0) return try_next_address(errno);
        const int error = socket_.watch(port_host().reactor(), id);
        return error == 0 || finish(cause_of(host().atoms(), error == ENOSPC ? ENOMEM : error));
    }

    // Asking again is the one way to tell that cannot be fooled by an earlier socket's event.
    int connect_status() {
        const Address& address = origin_->addresses[address_];
        if (::connect(socket_.number(), address.data(), address.size) == 0 || errno == EISCONN)
            errno = 0;
        return errno == EALREADY ? EINPROGRESS : errno;
    }

    bool connect() {
        if (const int error = connect_status())
            return error != EINPROGRESS && try_next_address(error);
        origin_->good_address = address_;
        ++exchange_->connections;
        if (site_.is_secure) tls_ = TlsSession::start(origin_->tls, socket_.number(), site_.host);
        stage_ = site_.is_secure ? Stage::securing : Stage::open;
        return true;
    }

    // A family that this machine lacks is the least telling of errors.
    bool try_next_address(int error) {
        const bool is_telling =
            error != EAFNOSUPPORT && error != EADDRNOTAVAIL && error != ENETUNREACH;
        if (connect_error_ == 0 || is_telling) connect_error_ = error;
        disconnect();
        const std::size_t good = origin_->good_address;
        if (good == Origin::none ? ++address_ < origin_->addresses.size() : good != address_)
            return true;
        return finish(cause_of(host().atoms(), good == Origin::none ? connect_error_ : error));
    }

    bool shake_hands() {
        const int error = tls_->shake_hands();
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

    // A server may answer, and close, before it has read all of a request.
    bool transfer() {
        int write_error = 0;
        for (const std::string_view request = exchange_->request;
             written_ < request.size() && write_error == 0;) {
            const Transfer put = channel().write(request.substr(written_));
            written_ += put.bytes;
            bytes_out += put.bytes;
            exchange_->bytes_sent += put.bytes;
            write_error = put.error;
        }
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
                return lose(got.error != 0 || write_error == EAGAIN ? got.error : write_error);
            may_read_ = got.bytes == room.size() || has_hung_up_ || tls_ != nullptr;
            bytes_in += got.bytes;
            exchange_->bytes_received += got.bytes;
            has_heard_ = true;
            const std::string_view cause = reader_->take({room.data(), got.bytes});
            if (!cause.empty() || reader_->is_done()) return finish(cause);
        }
        return false;
    }

    // The connection has ended, cleanly if `error` is 0. A request is sent again only if the server
    // was closing an idle connection as it came, for to do so otherwise would hide a failure.
    bool lose(int error) {
        if (has_heard_ || !is_reused_)
            return error != 0 ? fail(error) : finish(reader_->take_end());
        int unacknowledged = 0;
        ioctl(socket_.number(), SIOCOUTQ, &unacknowledged);
        if (error == EPIPE || (error == 0 && unacknowledged != 0)) return resend();
        // A reset may mean either. It is taken for a close from a server that never keeps one open.
        if (error != 0) return origin_->keeps_alive ? fail(error) : resend();
        stage_ = Stage::doubting;
        doubted_until_ = host().now() + time_for_a_reset;
        return true;
    }

    // A server that closes without having read the request follows its FIN with a reset.
    bool settle_doubt() {
        int error = 0;
        socklen_t size = sizeof error;
        getsockopt(socket_.number(), SOL_SOCKET, SO_ERROR, &error, &size);
        if (error != 0) return resend();
        if (host().now() >= doubted_until_) return finish("connection_closed");
        wake_by(doubted_until_);
        return false;
    }

    bool resend() {
        disconnect();
        ++exchange_->resent;
        begin();
        return true;
    }

    bool fail(int error) {
        if (error != EPROTO || tls_ == nullptr) return finish(cause_of(host().atoms(), error));
        return finish(atom_text(tls_->failure(arena())[1][0]));
    }

    bool finish(std::string_view error) {
        Exchange& exchange = *exchange_;
        exchange.ended = host().now();
        exchange.error = error;
        if (error.empty() && is_reused_ && !origin_->keeps_alive) origin_->keeps_alive = true;
        is_reused_ = error.empty() && reader_->keeps_alive() && !exchange.asks_to_close &&
                     written_ == exchange.request.size();
        if (!is_reused_) disconnect();
        reader_.reset();
        const Pid waiter = exchange.waiter;
        exchange.is_done.store(true, std::memory_order_release);
        wake(host(), waiter);
        return false;
    }

    // Between requests, whatever comes is the end of the connection.
    void notice_end() {
        std::array<char, 1> room{};
        may_read_ = false;
        if (channel().read(room).error != EAGAIN) disconnect();
    }

    void disconnect() {
        if (tls_ != nullptr && stage_ == Stage::open) tls_->say_goodbye();
        tls_.reset();
        socket_.close();
        stage_ = Stage::closed;
        is_reused_ = may_read_ = has_hung_up_ = false;
    }

    Origins& origins_;
    const Site site_;
    const std::shared_ptr<Exchange> exchange_;
    std::shared_ptr<Origin> origin_;
    Descriptor socket_;
    std::unique_ptr<TlsSession> tls_;
    std::unique_ptr<ReplyReader> reader_;  // while there is a request
    TimerId alarm_ = TimerId::none;
    Instant alarm_time_;
    Instant doubted_until_;
    std::size_t written_ = 0;
    std::size_t address_ = 0;
    int connect_error_ = 0;
    Stage stage_ = Stage::closed;
    std::uint8_t requests_since_move_ = 0;
    bool is_asked_ = false;
    bool is_reused_ = false;
    bool has_heard_ = false;  // any of this reply
    bool may_read_ = false;
    bool has_hung_up_ = false;
    bool has_timer_fired_ = false;
};

}  // namespace

// The main process owns the port, which thus outlives a user's process that crashes.
Connection::Connection(Runtime& runtime, Origins& origins, const Site& site)
    : site_(site), prefix_(site.url()) {
    if (const Port* port = runtime.ports().add(
            std::make_unique<HttpPort>(runtime.main(), origins, site, exchange_)))
        port_ = port->id;
}

void Connection::send(Host& host) {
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
                     host.make_signal(SignalKind::port_event, Term::small(is_dismissed)));
}

std::string_view cause_of(AtomTable& atoms, int error) {
    switch (error) {
    case ECONNREFUSED: return "connection_refused";
    case ECONNRESET:
    case ECONNABORTED:
    case EPIPE: return "connection_reset";
    case ETIMEDOUT: return timed_out;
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
