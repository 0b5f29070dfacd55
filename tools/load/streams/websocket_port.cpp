#include "tools/load/streams/websocket_port.hpp"

#include <algorithm>

#include "tools/load/streams/single_stream_port.hpp"
#include "tools/load/streams/websocket_frames.hpp"

namespace joist::load {
namespace {

// After a close frame, the server has this long to close the connection. If it closes first, it is
// the server's port that stays in TIME_WAIT, and not one of the few that a client has.
constexpr std::chrono::seconds time_to_close{1};
// While more than this waits to be sent, only the latest ping is answered, as RFC 6455 allows.
constexpr std::size_t most_bytes_before_pong = std::size_t{64} << 10;

// The reply to the request for an upgrade, while it is being read.
struct Handshake {
    WebSocketOffer offer;
    std::unique_ptr<ReplyReader> reader{};  // once the request is on its way
};

bool has_word(const Reply& head, std::string_view field, std::string_view word) {
    bool is_found = false;
    head.each_field([&](std::string_view name, std::string_view value) {
        is_found |=
            name == field && std::ranges::count(list_in_header(in_lower_case(value)), word) != 0;
    });
    return is_found;
}

// Gives the cause of an error, or "". A browser too refuses a server that picks none of the
// subprotocols that were offered.
std::string_view judge_handshake(const Reply& head, const WebSocketOffer& offer) {
    constexpr int switching_protocols = 101;
    if (head.status != switching_protocols) return bad_status;
    if (!has_word(head, "upgrade", "websocket") || !has_word(head, "connection", "upgrade") ||
        head.field("sec-websocket-accept") != websocket_accept_for(offer.key) ||
        !head.field("sec-websocket-extensions").value_or("").empty())
        return "bad_handshake";
    const std::string_view picked = head.field("sec-websocket-protocol").value_or("");
    const bool is_offered = offer.subprotocols.empty()
                                ? picked.empty()
                                : std::ranges::count(offer.subprotocols, picked) != 0;
    return is_offered ? "" : "bad_subprotocol";
}

class WebSocketPort final : public SingleStreamPort, private FrameReader::Listener {
public:
    WebSocketPort(Pid main, const std::shared_ptr<StreamConnection>& shared, OriginCache& origins,
                  WebSocketOffer offer)
        : SingleStreamPort(main, shared, origins, Offer::upgrade),
          handshake_(std::make_unique<Handshake>(Handshake{std::move(offer)})),
          frames_(stream().most_message_bytes) {}

private:
    bool transfer() override {
        if (handshake_ != nullptr) {
            if (stream().is_released) return false;
            if (handshake_->reader == nullptr && !send_request()) return !stream().end;
        }
        // The process has put its close frame in the outbox.
        if (stream().is_released) start_closing();
        read_some();
        if (!transport().is_open() || (handshake_ != nullptr && stream().end)) return false;
        if (stream().drops_earlier) {
            stream().is_mid_message = frames_.is_mid_message();
            stream().drop_earlier_messages();
            note_sending(transport());
            if (stream().is_paused) run_again();
        }
        if (write_some() && owed_pong_ != nullptr && !is_closing()) {
            append_frame(stream().outbox, FrameType::pong, *std::exchange(owed_pong_, nullptr));
            write_some();
        }
        if (!is_closing()) return true;
        run_by(closes_at_);
        return now() < closes_at_;
    }

    bool send_request() {
        if (!open_for(transport(), stream())) return false;
        queue_request();
        // The body of a refusal is of no use, and is not waited for.
        handshake_->reader = ReplyReader::start(stream().head, {.has_no_body = true});
        return true;
    }

    void take_bytes(std::string_view bytes) override {
        if (stream().end) return;
        if (handshake_ == nullptr) return take_frames(bytes);
        std::string_view cause = handshake_->reader->take(bytes);
        if (cause.empty() && !handshake_->reader->is_done()) return;
        if (cause.empty()) cause = judge_handshake(stream().head, handshake_->offer);
        if (!cause.empty()) return end_stream(cause);
        stream().clock.stop(stream().opened.emplace(now()));
        const std::unique_ptr<Handshake> done = std::move(handshake_);
        take_frames(done->reader->rest());
    }

    void take_frames(std::string_view bytes) {
        if (const std::optional<FrameReader::Fault> fault = frames_.take(bytes, *this)) {
            end_stream(fault->cause);
            close_with(fault->code);
        }
    }

    void take_end(int error) override { end_stream("connection_closed", error); }

    void on_frame(FrameType opcode, std::string& payload) override {
        if (opcode == FrameType::pong) {
            if (!stream().ponged && payload == std::to_string(stream().pings))
                stream().ponged = now();
        } else if (opcode != FrameType::ping) {
            stream().deliver({.data = std::move(payload),
                              .is_binary = opcode == FrameType::binary,
                              .arrived = now()});
        } else if (stream().outbox.size() > most_bytes_before_pong) {
            owed_pong_ = std::make_unique<std::string>(std::move(payload));
        } else if (!is_closing()) {
            append_frame(stream().outbox, FrameType::pong, payload);
        }
    }

    void on_close_frame(int code, std::string_view reason) override {
        const bool is_normal = code == close_code::normal || code == close_code::absent;
        stream().finish(
            {is_normal ? stream_ended : "closed_by_server", now(), code, std::string(reason)});
        close_with(code);
    }

    bool is_closing() const { return closes_at_ != Instant::max(); }
    void start_closing() {
        if (!is_closing()) closes_at_ = now() + time_to_close;
    }
    void close_with(int code) {
        if (!is_closing() && !stream().is_released) append_close_frame(stream().outbox, code);
        start_closing();
    }

    // A socket that is still open at the end of the test says goodbye, if that takes no waiting.
    void disconnect() override {
        if (handshake_ == nullptr && transport().is_open()) {
            if (!stream().end) close_with(close_code::going_away);
            if (!stream().unsent().empty()) transport().write(stream().unsent());
        }
        SingleStreamPort::disconnect();
    }

    std::unique_ptr<Handshake> handshake_;
    FrameReader frames_;
    std::unique_ptr<std::string> owed_pong_;
    Instant closes_at_ = Instant::max();  // set once a close frame is in the outbox
};

}  // namespace

std::unique_ptr<Port> make_websocket_port(Pid main, const std::shared_ptr<StreamConnection>& shared,
                                          OriginCache& origins, WebSocketOffer offer) {
    return std::make_unique<WebSocketPort>(main, shared, origins, std::move(offer));
}

std::vector<std::string> list_in_header(std::string_view value) {
    std::vector<std::string> elements;
    while (!value.empty()) {
        const std::string_view element = value.substr(0, value.find_first_of(", \t"));
        value.remove_prefix(std::min(element.size() + 1, value.size()));
        if (!element.empty()) elements.emplace_back(element);
    }
    return elements;
}

}  // namespace joist::load
