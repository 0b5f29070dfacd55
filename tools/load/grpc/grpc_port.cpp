#include "tools/load/grpc/grpc_port.hpp"

#include <algorithm>
#include <list>

#include "tools/load/grpc/framing.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "tools/load/streams/http2_carrier.hpp"

namespace joist::load {
namespace {

// The value has at most eight digits. It is rounded up, so that the server never gives up first.
std::string grpc_timeout_of(Duration left) {
    constexpr std::int64_t highest = 99'999'999;
    const std::int64_t ms = std::chrono::ceil<std::chrono::milliseconds>(left).count();
    if (ms <= highest) return std::to_string(std::max<std::int64_t>(ms, 1)) + 'm';
    return std::to_string(std::chrono::ceil<std::chrono::seconds>(left).count()) + 'S';
}

class GrpcPort final : public MessagePort {
public:
    GrpcPort(Pid main, const std::shared_ptr<StreamConnection>& shared, OriginCache& origins)
        : MessagePort(main, shared), origins_(origins), authority_(shared->endpoint.authority()) {}

private:
    // One connection. After a GOAWAY it finishes its calls, while a new one takes the next.
    struct Link {
        Link(OriginCache& cache, Traffic& traffic) : transport(cache, traffic, Offer::http2) {}

        Transport transport;
        std::optional<Http2Session> session;  // once the transport is open
    };

    // What has arrived is read first, so that no call starts on a connection that is known to be
    // ending, and none times out with its reply at hand.
    bool transfer() override {
        if (connection().is_released) return false;
        for (Link& link : links_) {
            if (link.transport.may_read()) pump(link);
        }
        attend_calls();
        start_calls();
        for (Link& link : links_) pump(link);
        std::erase_if(calls_, [](const auto& carrier) { return carrier->is_done(); });
        const bool is_awaited = std::ranges::any_of(calls_, &Http2MessageCarrier::is_waiting);
        links_.remove_if([is_awaited](Link& link) { return retire(link, is_awaited); });
        const bool may_start = links_.empty() || (links_.back().session && !is_busy(links_.back()));
        if ((is_awaited && may_start) ||
            std::ranges::any_of(calls_, &Http2MessageCarrier::must_cancel))
            run_again();
        return true;
    }

    void pump(Link& link) {
        if (!link.session) return;
        if (link.session->pump()) run_again();
        if (link.session->reads() != 0)
            link.transport.judge_address(true, link.session->last_read_time());
    }

    // It has as many calls as the server allows.
    static bool is_busy(const Link& link) {
        return link.session->takes_streams() && !link.session->has_room();
    }

    // True if it has been closed, since it is of no more use.
    static bool retire(Link& link, bool is_awaited) {
        if (!link.session) return !is_awaited;
        if (link.session->takes_streams() || link.session->open_streams() != 0) return false;
        link.session->close("connection_closed");
        return true;
    }

    std::unique_ptr<Http2MessageCarrier> carry(const std::shared_ptr<MessageStream>& stream,
                                               bool is_last_try) {
        return std::make_unique<Http2MessageCarrier>(*this, stream, std::make_unique<GrpcReader>(),
                                                     is_last_try);
    }

    void attend_calls() {
        for (const std::shared_ptr<MessageStream>& stream : connection().streams) {
            if (!std::exchange(stream->is_carried, true)) calls_.push_back(carry(stream, false));
        }
        for (std::unique_ptr<Http2MessageCarrier>& carrier : calls_) {
            MessageStream& stream = *carrier->stream();
            if (carrier->is_refused()) {
                carrier = carry(carrier->stream(), true);
                ++connection().resent;
            }
            if (!stream.end && stream.expires != Instant::max()) {
                const Instant time = now();
                time >= stream.expires ? stream.finish({timeout_cause, time})
                                       : run_by(stream.expires);
            }
            if (stream.end && stream.end->cause == timeout_cause) give_up_if_silent();
            carrier->attend();
        }
    }

    // A connection on which the server has never said a word is not used again after a timeout.
    void give_up_if_silent() {
        if (links_.empty()) return;
        Link& link = links_.back();
        if (!link.session || link.session->reads() != 0) return;
        link.transport.judge_address(false, now());
        link.session->close("connection_closed");
    }

    void start_calls() {
        for (const std::unique_ptr<Http2MessageCarrier>& carrier : calls_) {
            if (!carrier->is_waiting() || carrier->is_refused()) continue;
            if (links_.empty() ||
                (links_.back().session && !links_.back().session->takes_streams()))
                links_.emplace_back(origins_, connection().traffic);
            Link& link = links_.back();
            if (!link.session) {
                if (!open_for(link.transport, *carrier->stream())) {
                    if (carrier->is_waiting()) return;
                    continue;
                }
                link.session.emplace(link.transport, host().atoms());
            }
            if (!link.session->has_room()) return;
            start(*carrier, *link.session);
            note_sending(link.transport);
        }
    }

    void start(Http2MessageCarrier& carrier, Http2Session& session) {
        MessageStream& stream = *carrier.stream();
        const Instant time = now();
        const std::string timeout =
            stream.expires != Instant::max() ? grpc_timeout_of(stream.expires - time) : "";
        std::vector<Http2Field> fields{
            {":method", "POST"},
            {":scheme", connection().endpoint.is_secure ? "https" : "http"},
            {":authority", authority_},
            {":path", stream.target},
            {"content-type", "application/grpc"},
            {"te", "trailers"}};
        if (!timeout.empty()) fields.push_back({"grpc-timeout", timeout});
        const Reply metadata{.fields = stream.request, .body = {}};
        metadata.each_field([&](std::string_view key, std::string_view value) {
            if (key == "host") {
                fields[2].value = value;
            } else {
                fields.push_back({key, value});
            }
        });
        if (!metadata.field("user-agent")) fields.push_back({"user-agent", "joist"});
        carrier.start(session, fields);
        if (!stream.opened) stream.opened = time;
    }

    void note_events(unsigned readiness) override {
        for (Link& link : links_) link.transport.note_events(readiness);
    }

    void disconnect() override {
        for (const std::unique_ptr<Http2MessageCarrier>& carrier : calls_) carrier->attend();
        for (Link& link : links_) {
            if (link.session) link.session->close("connection_closed");
        }
        links_.clear();
        calls_.clear();
    }

    OriginCache& origins_;
    const std::string authority_;
    std::vector<std::unique_ptr<Http2MessageCarrier>> calls_;
    std::list<Link> links_;  // the last takes new calls
};

}  // namespace

std::unique_ptr<Port> make_grpc_port(Pid main, const std::shared_ptr<StreamConnection>& shared,
                                     OriginCache& origins) {
    return std::make_unique<GrpcPort>(main, shared, origins);
}

}  // namespace joist::load
