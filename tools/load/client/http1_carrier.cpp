// HTTP/1.1: one request at a time, on a connection that is kept for as long as the server allows.
#include <algorithm>
#include <array>
#include <utility>

#include "tools/load/client/carrier.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

// Some servers close after every reply without saying so. One that does has done it by then.
constexpr std::chrono::milliseconds time_for_a_close{20};
constexpr int request_timeout_status = 408;

class Http1Carrier final : public Carrier {
public:
    Http1Carrier(Dispatcher& port, Transport& transport)
        : port_(port), transport_(transport), origin_(transport.origin()) {}

    bool is_lasting() const override { return true; }
    bool has_room_for(const Exchange& exchange) const override {
        return stage_ == Stage::idle && !exchange.needs_new_connection;
    }

    void take(SharedExchange exchange, Instant now) override {
        JOIST_ASSERT(stage_ == Stage::idle);
        exchange_ = std::move(exchange);
        exchange_->protocol = Protocol::http_1_1;
        has_received_ = false;
        if (!is_reused_ || exchange_->is_idempotent) return begin(now);
        stage_ = Stage::holding_back;
        held_since_ = Instant::max();
    }

    bool can_be_lent() const override { return stage_ == Stage::idle && !transport_.may_read(); }
    bool take_while_lent(const SharedExchange& exchange) override {
        JOIST_ASSERT(can_be_lent() && exchange->is_idempotent);
        take(exchange, clock());
        return write_request() == 0;
    }

    void advance() override {
        if (stage_ == Stage::idle && transport_.may_read()) check_for_close();
        if (stage_ == Stage::holding_back) avoid_closing_connection();
        if (stage_ == Stage::transferring) transfer();
        if (stage_ == Stage::uploading) finish_upload();
    }

    void expire(Instant now) override {
        if (stage_ == Stage::idle || stage_ == Stage::holding_back) return;
        now >= exchange_->deadline ? finish(timeout_cause, now)
                                   : port_.wake_by(exchange_->deadline);
    }

    void close(std::string_view cause) override {
        if (exchange_ != nullptr) finish(cause, clock());
        transport_.close();
    }

private:
    enum class Stage : std::uint8_t {
        idle,
        holding_back,  // a request, until it is known whether the server is closing
        transferring,
        uploading  // the rest of a request whose reply has come
    };

    Instant clock() const { return transport_.now(); }

    void begin(Instant now) {
        reader_ = ReplyReader::start(exchange_->reply, exchange_->reply_options);
        unwritten_ = exchange_->request;
        if (const Proxy* proxy = transport_.forwarding_proxy())
            unwritten_ = forwarded_ = proxy->forwarded(exchange_->request, port_.endpoint());
        has_written_ = false;
        exchange_->clock.begin(Phase::first_byte, now);
        stage_ = Stage::transferring;
    }

    // Between requests, whatever comes is the end of the connection.
    void check_for_close() {
        std::array<char, 1> room{};
        if (transport_.read(room).error == EAGAIN) return;
        origin_.idle_limit = clock() - idle_since_;
        transport_.close();
    }

    // A request that cannot be sent again is worth a system call, a new connection, or a short wait
    // at the start of a run, not to send it into a connection that the server is closing.
    void avoid_closing_connection() {
        const Instant now = clock();
        check_for_close();
        if (transport_.is_open() && !origin_.keeps_alive) {
            if (now < idle_since_ + time_for_a_close) {
                held_since_ = std::min(held_since_, now);
                return port_.wake_by(idle_since_ + time_for_a_close);
            }
            origin_.keeps_alive = true;
        }
        const Duration held = now - std::min(held_since_, now);
        exchange_->held_back += held;
        exchange_->deadline += held;
        transport_.is_open() && !origin_.is_near_idle_limit(now - idle_since_) ? begin(now)
                                                                               : leave();
    }

    // Gives 0 once all of it is written, or EAGAIN, or an error.
    int write_request() {
        while (!unwritten_.empty()) {
            const Transfer put = transport_.write(unwritten_);
            if (put.error != 0) return put.error;
            unwritten_.remove_prefix(put.bytes);
            has_written_ = true;
        }
        return 0;
    }

    // A server may answer, and close, before it has read all of a request. So an error in writing
    // is left for the last read to give.
    void transfer() {
        write_request();
        for (int reads = 0; transport_.may_read(); ++reads) {
            if (reads == Transport::reads_per_run) return port_.yield();
            std::array<char, Transport::read_bytes> room;
            const Transfer got = transport_.read(room);
            if (got.error == EAGAIN) return;
            const Instant now = clock();
            if (got.bytes == 0) return handle_disconnect(got.error, now);
            if (!std::exchange(has_received_, true)) exchange_->clock.begin(Phase::download, now);
            const std::string_view cause = reader_->take({room.data(), got.bytes});
            if (!cause.empty()) return finish(cause, now);
            if (reader_->is_done()) return accept_reply(now);
        }
    }

    // The connection has ended, cleanly if `error` is 0. If it had been idle, the server may have
    // been closing it as the request came. That looks just like a server that read the request and
    // then failed, so only a request that does no harm twice is sent again. The new connection has
    // not been idle, so there is no third try.
    void handle_disconnect(int error, Instant now) {
        if (is_reused_ && !has_received_) {
            origin_.idle_limit = now - idle_since_;
            if (exchange_->is_idempotent || !has_written_) return resend();
        }
        if (error != 0) return fail(error);
        const std::string_view cause = reader_->take_end();
        cause.empty() ? accept_reply(now) : finish(cause, now);
    }

    void accept_reply(Instant now) {
        const int status = exchange_->reply.status;
        // Some servers send this as they close an idle connection.
        if (status == request_timeout_status && is_reused_ && exchange_->is_idempotent &&
            !reader_->keeps_alive())
            return resend();
        // Any other status says that the rest of the body is not wanted.
        const bool is_accepted = status / 100 == 2;
        if (!is_accepted || (unwritten_.empty() && exchange_->request.size() < least_upload_bytes))
            return finish("", now);
        stage_ = Stage::uploading;
    }

    void finish_upload() {
        const int error = write_request();
        if (error == EAGAIN) return;
        if (error != 0) return fail(error);
        if (transport_.is_delivered()) return finish("", clock());
        if (transport_.has_been_reset()) return fail(ECONNRESET);
        port_.wake_by(clock() + upload_poll_interval);
    }

    void resend() {
        if (has_written_) ++exchange_->resent;
        exchange_->was_lost = true;
        leave();
    }

    // Closes, and leaves the request to a new connection.
    void leave() {
        transport_.close();
        become_idle();
        exchange_->needs_new_connection = true;
        port_.hand_back(std::move(exchange_));
    }

    void fail(int error) { finish(transport_.cause_of(port_.atoms(), error), clock()); }

    void finish(std::string_view cause, Instant now) {
        idle_since_ = now;
        if (is_reused_ && has_received_ && !origin_.keeps_alive) origin_.keeps_alive = true;
        transport_.judge_address(has_received_, now);
        is_reused_ = cause.empty() && reader_->keeps_alive() && !exchange_->asks_to_close &&
                     unwritten_.empty();
        if (!is_reused_) transport_.close();
        become_idle();
        port_.finish(std::move(exchange_), cause, now);
    }

    void become_idle() {
        reader_.reset();
        if (!forwarded_.empty()) std::string().swap(forwarded_);
        stage_ = Stage::idle;
    }

    Dispatcher& port_;
    Transport& transport_;
    Origin& origin_;
    SharedExchange exchange_;  // unless it is idle
    std::unique_ptr<ReplyReader> reader_;
    std::string forwarded_;       // the request, as a proxy needs it
    std::string_view unwritten_;  // of the request
    Instant idle_since_;
    Instant held_since_;
    Stage stage_ = Stage::idle;
    bool is_reused_ = false;
    bool has_written_ = false;   // any byte of the present request
    bool has_received_ = false;  // any byte of its reply
};

}  // namespace

std::unique_ptr<Carrier> Carrier::for_http1(Dispatcher& port, Transport& transport) {
    return std::make_unique<Http1Carrier>(port, transport);
}

}  // namespace joist::load
