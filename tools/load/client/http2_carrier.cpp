// Requests as the streams of an HTTP/2 session, under the same rules as in HTTP/1.1 for what is
// sent again and for when an upload has ended.
#include <algorithm>
#include <utility>
#include <vector>

#include "tools/load/client/carrier.hpp"
#include "tools/load/client/http2_session.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

class Http2Carrier final : public Carrier {
public:
    Http2Carrier(Dispatcher& port, Transport& transport)
        : port_(port), transport_(transport), session_(transport, port.atoms()) {}

    bool is_lasting() const override { return !is_retired_ && session_.takes_streams(); }
    bool has_room_for(const Exchange& /*exchange*/) const override {
        return !is_retired_ && session_.has_room();
    }

    void take(SharedExchange exchange, Instant now) override {
        exchange->protocol = Protocol::http_2;
        if (!exchange->is_idempotent && is_reused_ && requests_.empty() && !is_safe_to_reuse(now))
            return port_.hand_back(std::move(exchange));
        exchange->clock.begin(Phase::first_byte, now);
        is_retired_ |= exchange->asks_to_close;
        Stream& stream = *requests_.emplace_back(std::make_unique<Stream>(*this));
        const std::string_view text = exchange->request;
        stream.body = text.substr(http2_fields_of(text, port_.endpoint().is_secure, fields_));
        stream.exchange = std::move(exchange);
        stream.reads_before = session_.reads();
        stream.follows_reply = is_reused_;
        session_.open(stream, fields_, !stream.body.empty());
    }

    void advance() override {
        const bool was_idle = requests_.empty();
        if (session_.pump()) port_.yield();
        if (was_idle && session_.is_closed()) note_idle_limit();
        if (has_uploads_) finish_uploads();
        if (is_retired_ && requests_.empty()) session_.close("");
    }

    // A connection on which nothing has come for a whole timeout may be dead, so the next request
    // takes a new one.
    void expire(Instant now) override {
        for (std::size_t index = requests_.size(); index-- > 0;) {
            Stream& stream = *requests_[index];
            if (now < stream.exchange->deadline) {
                port_.wake_by(stream.exchange->deadline);
                continue;
            }
            is_retired_ |= stream.reads_before == session_.reads() || stream.is_uploading;
            abort(stream, timeout_cause);
        }
    }

    void close(std::string_view cause) override {
        while (!requests_.empty()) abort(*requests_.back(), cause);
        session_.close(cause);
    }

private:
    struct Stream final : Http2Stream {
        explicit Stream(Http2Carrier& owner) : carrier(owner) {}

        Unsent unsent() const override { return {body}; }
        void note_sent(std::size_t bytes) override { body.remove_prefix(bytes); }

        void on_first_byte() override {
            has_received = true;
            exchange->clock.begin(Phase::download, carrier.session_.last_read_time());
        }
        void on_field(std::string_view name, std::string_view value, bool is_trailer) override {
            const bool is_needed =
                !exchange->reply_options.is_discarded || name == "location" || name == "set-cookie";
            if (is_needed && !is_trailer)
                exchange->reply.fields.append(name).append(": ").append(value) += '\n';
        }
        void on_head(int status) override { exchange->reply.status = status; }
        void on_data(std::string_view bytes) override {
            body_bytes += bytes.size();
            if (body_bytes > exchange->reply_options.most_body_bytes)
                return carrier.abort(*this, "body_too_large");
            if (!exchange->reply_options.is_discarded) exchange->reply.body += bytes;
        }
        // Any status but a success says that the rest of the body is not wanted.
        void on_reply_end() override {
            is_early = !body.empty();
            if (is_early && exchange->reply.status / 100 != 2) carrier.abort(*this, "");
        }
        void on_close(const Closing& closing) override {
            closing.cause.empty() ? carrier.accept_reply(*this, closing)
                                  : carrier.handle_loss(*this, closing);
        }

        Http2Carrier& carrier;
        SharedExchange exchange;
        std::string_view body;  // what is left to send
        std::size_t body_bytes = 0;
        std::uint64_t reads_before = 0;  // of the session, when it was opened
        bool follows_reply = false;      // the connection had been used before it
        bool has_received = false;
        bool is_early = false;      // the reply ended before the request did
        bool is_uploading = false;  // it has closed, but its last bytes are still on their way
    };

    Instant clock() const { return transport_.now(); }
    void note_idle_limit() {
        if (is_reused_) transport_.origin().idle_limit = clock() - idle_since_;
    }

    // For a request that cannot be sent again: see whether the server has begun to close, and close
    // if it may be about to.
    bool is_safe_to_reuse(Instant now) {
        transport_.note_events(Reactor::readable);
        advance();
        if (transport_.origin().is_near_idle_limit(now - idle_since_)) session_.close("");
        return session_.has_room();
    }

    // RFC 9113, 8.1, lets a server that has answered stop the upload with the code NO_ERROR.
    void accept_reply(Stream& stream, const Http2Stream::Closing& closing) {
        Exchange& exchange = *stream.exchange;
        if (!stream.body.empty()) {
            if (closing.is_with_connection) return finish(stream, "connection_reset", clock());
            if (closing.code != 0) return finish(stream, "stream_reset", clock());
            exchange.is_upload_stopped = true;
            return finish(stream, "", session_.last_read_time());
        }
        // What other streams have yet to deliver cannot be told from this one's.
        const bool may_be_early = requests_.size() == 1 && exchange.reply.status / 100 == 2 &&
                                  exchange.request.size() >= least_upload_bytes;
        if (!stream.is_early && !may_be_early) return finish(stream, "", session_.last_read_time());
        stream.is_uploading = has_uploads_ = true;
        session_.keep_open(true);
    }

    void finish_uploads() {
        const bool is_lost = session_.is_closed();
        const bool is_awaited = std::ranges::any_of(requests_, &Stream::is_uploading);
        if (is_awaited && !is_lost && !(session_.is_flushed() && transport_.is_delivered()))
            return port_.wake_by(clock() + upload_poll_interval);
        const bool is_whole = !is_lost || session_.was_delivered();
        for (std::size_t index = requests_.size(); index-- > 0;) {
            if (requests_[index]->is_uploading)
                finish(*requests_[index], is_whole ? "" : "connection_reset", clock());
        }
        has_uploads_ = false;
        session_.keep_open(false);
        port_.yield();
    }

    // The server has done nothing with a refused request, so any method may be sent again. That is
    // done once, so that a server which sheds load is seen to. A GOAWAY that spares earlier streams
    // does not count, since each connection then gets some of the requests done.
    void handle_loss(Stream& stream, const Http2Stream::Closing& closing) {
        Exchange& exchange = *stream.exchange;
        bool is_sent_again = false;
        if (closing.is_refused) {
            is_sent_again = closing.is_past_goaway || !std::exchange(exchange.was_refused, true);
        } else if (closing.is_with_connection && stream.follows_reply && !stream.has_received &&
                   closing.code == 0 && closing.cause != "bad_reply") {
            note_idle_limit();
            is_sent_again = exchange.is_idempotent && !std::exchange(exchange.was_lost, true);
        }
        // The rest of a head that is too large may never end.
        is_retired_ |= closing.cause == "header_too_large";
        if (!is_sent_again) return finish(stream, closing.cause, clock());
        ++exchange.resent;
        port_.hand_back(remove(stream));
    }

    void abort(Stream& stream, std::string_view cause) {
        session_.cancel(stream);
        finish(stream, cause, clock());
    }

    void finish(Stream& stream, std::string_view cause, Instant now) {
        transport_.judge_address(stream.has_received, now);
        is_reused_ |= cause.empty();
        idle_since_ = now;
        port_.finish(remove(stream), cause, now);
    }

    // This destroys the stream.
    SharedExchange remove(Stream& stream) {
        SharedExchange exchange = std::move(stream.exchange);
        requests_.erase(std::ranges::find(requests_, &stream, &std::unique_ptr<Stream>::get));
        return exchange;
    }

    Dispatcher& port_;
    Transport& transport_;
    Http2Session session_;
    std::vector<std::unique_ptr<Stream>> requests_;
    std::vector<Http2Field> fields_;  // kept only for its memory
    Instant idle_since_;
    bool is_reused_ = false;   // it has carried a whole reply
    bool is_retired_ = false;  // it takes no more requests
    bool has_uploads_ = false;
};

}  // namespace

std::unique_ptr<Carrier> Carrier::for_http2(Dispatcher& port, Transport& transport) {
    return std::make_unique<Http2Carrier>(port, transport);
}

}  // namespace joist::load
