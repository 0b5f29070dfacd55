#include "tools/load/streams/event_port.hpp"

#include "tools/load/streams/event_parser.hpp"
#include "tools/load/streams/http2_carrier.hpp"
#include "tools/load/streams/single_stream_port.hpp"

namespace joist::load {
namespace {

class EventReader final : public BodyReader {
public:
    explicit EventReader(std::size_t most_event_bytes) : parser_(most_event_bytes) {}

    void take_head(MessageStream& stream, Instant now) override {
        const std::string type = in_lower_case(stream.head.field("content-type").value_or(""));
        if (stream.head.status != 200) return stream.finish({bad_status, now});
        if (type.substr(0, type.find_first_of("; \t")) != "text/event-stream")
            return stream.finish({"not_event_stream", now});
        if (in_lower_case(stream.head.field("content-encoding").value_or("identity")) != "identity")
            return stream.finish({"unknown_encoding", now});
        stream.clock.stop(stream.opened.emplace(now));
    }

    void take_body(MessageStream& stream, std::string_view bytes, Instant now) override {
        std::vector<ServerEvent> events;
        const bool is_within_limits = parser_.take(bytes, events);
        for (ServerEvent& event : events) {
            stream.deliver({.data = std::move(event.data),
                            .event = std::move(event.type),
                            .id = std::move(event.id),
                            .arrived = now});
        }
        if (!is_within_limits) stream.finish({"message_too_large", now});
    }

    // An event that no empty line has ended is dropped, as the standard says.
    void take_end(MessageStream& stream, Instant now) override {
        stream.finish({stream_ended, now});
    }

private:
    EventParser parser_;
};

class EventPort final : public SingleStreamPort {
public:
    EventPort(Pid main, const std::shared_ptr<StreamConnection>& shared, OriginCache& origins)
        : SingleStreamPort(main, shared, origins, origins.settings().http),
          events_(std::make_unique<EventReader>(stream().most_message_bytes)) {}

private:
    bool transfer() override {
        if (stream().is_released) return false;
        if (reply_ == nullptr && session_ == nullptr) {
            if (!open_for(transport(), stream())) return !stream().end;
            transport().speaks_http2() ? start_http2() : start_http1();
        }
        if (session_ != nullptr) {
            carrier_->attend();
            if (session_->pump()) run_again();
        } else {
            write_some();
            read_some();
        }
        return !stream().end;
    }

    void start_http1() {
        queue_request();
        reply_ = ReplyReader::start(stream().head, {.most_body_bytes = SIZE_MAX});
    }

    void start_http2() {
        const std::string request = std::exchange(stream().request, {});
        std::vector<Http2Field> fields;
        stream().outbox =
            request.substr(http2_fields_of(request, connection().endpoint.is_secure, fields));
        stream().ends_sending = true;
        session_ = std::make_unique<Http2Session>(transport(), host().atoms());
        carrier_ = std::make_unique<Http2MessageCarrier>(*this, shared_stream(), std::move(events_),
                                                         /*is_last_try=*/true);
        carrier_->start(*session_, fields);
    }

    void take_bytes(std::string_view bytes) override {
        if (stream().end) return;
        const std::string_view cause = reply_->take(bytes);
        const std::string body = std::exchange(stream().head.body, {});
        if (!stream().opened && (cause.empty() ? reply_->has_head() : !body.empty()))
            events_->take_head(stream(), now());
        if (stream().opened) events_->take_body(stream(), body, now());
        if (!cause.empty() || reply_->is_done()) end_stream(cause.empty() ? stream_ended : cause);
    }

    void take_end(int error) override {
        if (stream().end) return;
        const std::string_view cause = reply_->take_end();
        end_stream(cause.empty() ? stream_ended : cause, error);
    }

    void disconnect() override {
        if (session_ != nullptr && !session_->is_closed()) session_->close("connection_closed");
        SingleStreamPort::disconnect();
    }

    std::unique_ptr<BodyReader> events_;  // until a carrier takes it
    std::unique_ptr<ReplyReader> reply_;  // in HTTP/1.1
    std::unique_ptr<Http2MessageCarrier> carrier_;
    std::unique_ptr<Http2Session> session_;
};

}  // namespace

std::unique_ptr<Port> make_event_port(Pid main, const std::shared_ptr<StreamConnection>& shared,
                                      OriginCache& origins) {
    return std::make_unique<EventPort>(main, shared, origins);
}

}  // namespace joist::load
