#include "tools/load/client/connection.hpp"

#include <poll.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "ports/drivers/owned_port.hpp"
#include "tools/load/client/carrier.hpp"
#include "tools/load/http/wakeup.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "tools/load/transport/alarm.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

// Port events from the user, beside the reactor's.
constexpr unsigned has_request = 1 << 8;
constexpr unsigned close_requested = 1 << 9;

// To one server in HTTP/1.1, as in browsers.
constexpr std::size_t most_sockets = 6;
// As a TCP socket does, the port follows its process to another scheduler.
constexpr std::uint32_t runs_between_moves = 32;
// A user writes only a request that takes little time to write, since it holds a lock meanwhile.
constexpr std::size_t most_bytes_while_lent = 4096;

// One socket. It has an opener until it is open, a carrier from then on, and neither once it has
// failed to open.
struct Link {
    Link(OriginCache& origins, Traffic& traffic)
        : transport(origins, traffic, origins.settings().http) {}

    bool is_over() const { return opener == nullptr && !transport.is_open(); }

    Transport transport;
    SharedExchange opener;  // the request that it is being opened for
    std::unique_ptr<Carrier> carrier;
};

class HttpPort final : public OwnedPort, private Dispatcher {
public:
    HttpPort(Pid main, OriginCache& origins, std::shared_ptr<ConnectionState> shared)
        : OwnedPort(main), origins_(origins), shared_(std::move(shared)) {}

private:
    Term call(Caller caller, Term /*name*/, std::span<const Term> /*arguments*/) override {
        return caller.if_closed;
    }
    std::string name() const override { return shared_->prefix; }

    void become_ready(unsigned events) override {
        take_back_carrier();
        if (events < has_request) readiness_ |= events;
        if (events == has_request) collect_requests();
        if (events == close_requested) close();
    }

    void time_out(TimerId timer) override {
        alarm_.note_timeout(timer);
        has_timer_fired_ = true;
    }

    void shut() override {
        constexpr std::string_view cause = "connection_closed";
        take_back_carrier();
        collect_requests();
        for (const std::unique_ptr<Link>& link : std::exchange(sockets_, {})) {
            if (link->carrier != nullptr) link->carrier->close(cause);
            if (link->opener != nullptr) waiting_.push_back(std::move(link->opener));
        }
        for (SharedExchange& exchange : std::exchange(waiting_, {}))
            finish(std::move(exchange), cause, host().now());
        alarm_.cancel(host());
        is_finished = true;
    }

    // Whatever has arrived is read before the deadlines are checked, since the delay may have been
    // the generator's own.
    void proceed() override {
        take_back_carrier();
        has_yielded_ = false;
        if (readiness_ != 0) share_readiness();
        settle();
        if (std::exchange(has_timer_fired_, false)) {
            expire();
            settle();
        }
        bytes_in = traffic_.bytes_received;
        bytes_out = traffic_.bytes_sent;
        lend_carrier();
    }

    void lend_carrier() {
        if (sockets_.size() != 1 || !waiting_.empty()) return;
        Link& link = *sockets_.front();
        if (link.carrier == nullptr || !link.carrier->can_be_lent()) return;
        // Now and then a request goes through the port, which then follows its process.
        if (++runs_since_move_ >= runs_between_moves) return;
        has_lent_ = true;
        const std::lock_guard lock(shared_->lock);
        shared_->lent = link.carrier.get();
        shared_->alarm = alarm_.time();
    }

    void take_back_carrier() {
        if (!std::exchange(has_lent_, false)) return;
        const std::lock_guard lock(shared_->lock);
        shared_->lent = nullptr;
    }

    void collect_requests() {
        const std::size_t known = waiting_.size();
        {
            const std::lock_guard lock(shared_->lock);
            for (SharedExchange& exchange : shared_->requests)
                waiting_.push_back(std::move(exchange));
            shared_->requests.clear();
        }
        for (const SharedExchange& exchange : std::span(waiting_).subspan(known))
            wake_by(exchange->deadline);
        if (++runs_since_move_ < runs_between_moves) return;
        runs_since_move_ = 0;
        for (const std::unique_ptr<Link>& link : sockets_)
            link->transport.follow(port_host().reactor(), id);
    }

    // An event does not say which socket it is for. If there are several, one call finds out.
    void share_readiness() {
        const unsigned readiness = std::exchange(readiness_, 0);
        if (sockets_.size() == 1) return sockets_.front()->transport.note_events(readiness);
        std::vector<pollfd> polled;
        polled.reserve(sockets_.size());
        for (const std::unique_ptr<Link>& link : sockets_)
            polled.push_back({link->transport.descriptor(), POLLIN | POLLRDHUP, 0});
        const bool is_known = poll(polled.data(), polled.size(), 0) >= 0;
        for (std::size_t index = 0; index < polled.size(); ++index) {
            const int found = is_known ? polled[index].revents : POLLHUP;
            if (found == 0) continue;
            sockets_[index]->transport.note_events(
                found == POLLIN ? Reactor::readable : Reactor::readable | Reactor::hung_up);
        }
    }

    // A socket that the server has closed is found out before a request is given to it.
    void settle() {
        do {
            for (const std::unique_ptr<Link>& link : sockets_) advance(*link);
            std::erase_if(sockets_,
                          [](const std::unique_ptr<Link>& link) { return link->is_over(); });
        } while (!waiting_.empty() && dispatch());
    }

    void advance(Link& link) {
        if (link.opener != nullptr) open(link);
        if (link.transport.is_open()) link.carrier->advance();
    }

    void open(Link& link) {
        Transport& transport = link.transport;
        const Transport::Opening opening =
            transport.open(endpoint(), port_host(), id, link.opener->deadline, link.opener->clock);
        if (!opening.cause.empty())
            return finish(std::move(link.opener), opening.cause, host().now());
        if (!opening.is_open) return wake_by(opening.next_try);
        link.carrier = transport.speaks_http2() ? Carrier::for_http2(*this, transport)
                                                : Carrier::for_http1(*this, transport);
        link.carrier->take(std::move(link.opener), host().now());
    }

    // Gives waiting requests to sockets, in order. False if there was room for none.
    bool dispatch() {
        const Instant now = host().now();
        bool has_placed = false;
        while (!waiting_.empty()) {
            const Exchange& next = *waiting_.front();
            const bool is_late = next.queued_since != Instant::max() && now >= next.deadline;
            Carrier* carrier = carrier_for(next);
            if (!is_late && carrier == nullptr && !may_open_socket()) break;
            SharedExchange exchange = std::move(waiting_.front());
            waiting_.erase(waiting_.begin());
            has_placed = true;
            if (is_late) {
                finish(std::move(exchange), timeout_cause, now);
                continue;
            }
            const Instant since = std::exchange(exchange->queued_since, Instant::max());
            exchange->queued += now - std::min(now, since);
            if (carrier != nullptr) {
                carrier->take(std::move(exchange), now);
            } else {
                sockets_.push_back(std::make_unique<Link>(origins_, traffic_));
                sockets_.back()->opener = std::move(exchange);
            }
        }
        // One that has been sent before is timed from its first try.
        for (const SharedExchange& exchange : waiting_) {
            if (exchange->resent == 0)
                exchange->queued_since = std::min(exchange->queued_since, now);
        }
        return has_placed;
    }

    Carrier* carrier_for(const Exchange& exchange) const {
        for (const std::unique_ptr<Link>& link : sockets_) {
            if (link->transport.is_open() && link->carrier->has_room_for(exchange))
                return link->carrier.get();
        }
        return nullptr;
    }

    // There is no second socket beside one that speaks HTTP/2, or that may turn out to.
    bool may_open_socket() const {
        std::size_t count = 0;
        for (const std::unique_ptr<Link>& link : sockets_) {
            if (link->is_over() || (link->carrier != nullptr && !link->carrier->is_lasting()))
                continue;
            if (link->transport.may_speak_http2(endpoint())) return false;
            ++count;
        }
        return count < most_sockets;
    }

    void expire() {
        const Instant now = host().now();
        for (const std::unique_ptr<Link>& link : sockets_) {
            if (link->carrier != nullptr) {
                link->carrier->expire(now);
            } else if (now < link->opener->deadline) {
                wake_by(link->opener->deadline);
            } else {
                link->transport.judge_address(false, now);
                link->transport.close();
                finish(std::move(link->opener), timeout_cause, now);
            }
        }
        for (SharedExchange& exchange : waiting_) {
            now < exchange->deadline ? wake_by(exchange->deadline)
                                     : finish(std::move(exchange), timeout_cause, now);
        }
        std::erase(waiting_, nullptr);
    }

    const Endpoint& endpoint() const override { return shared_->endpoint; }
    AtomTable& atoms() const override { return host().atoms(); }
    void wake_by(Instant time) override { alarm_.ring_by(host(), id, time); }
    void yield() override {
        if (!std::exchange(has_yielded_, true)) run_again();
    }

    void finish(SharedExchange exchange, std::string_view cause, Instant now) override {
        JOIST_ASSERT(!exchange->is_done.load(std::memory_order_relaxed));
        exchange->error = cause;
        exchange->ended = now;
        exchange->clock.stop(now);
        exchange->traffic = {traffic_.connections - reported_.connections,
                             traffic_.bytes_sent - reported_.bytes_sent,
                             traffic_.bytes_received - reported_.bytes_received};
        reported_ = traffic_;
        const Pid waiter = exchange->waiter;
        exchange->is_done.store(true, std::memory_order_release);
        wake(host(), waiter);
    }

    void hand_back(SharedExchange exchange) override {
        exchange->reply = {};
        waiting_.insert(waiting_.begin(), std::move(exchange));
    }

    OriginCache& origins_;
    const std::shared_ptr<ConnectionState> shared_;
    Traffic traffic_;
    Traffic reported_;  // the part of that which has gone with an exchange
    std::vector<std::unique_ptr<Link>> sockets_;
    std::vector<SharedExchange> waiting_;  // for a socket, or for room on one
    Alarm alarm_;
    unsigned readiness_ = 0;
    std::uint32_t runs_since_move_ = 0;
    bool has_lent_ = false;
    bool has_timer_fired_ = false;
    bool has_yielded_ = false;  // in this run
};

bool tell_port(Host& host, Term port, unsigned event) {
    return port.is_port() &&
           host.deliver(Pid(port), host.make_signal(SignalKind::port_event, Term::small(event)));
}

}  // namespace

// The main process owns the port, which thus outlives a user's process that crashes.
Connection::Connection(Runtime& runtime, OriginCache& origins, const Endpoint& endpoint)
    : shared_(std::make_shared<ConnectionState>()) {
    shared_->endpoint = endpoint;
    shared_->prefix = endpoint.url();
    if (const Port* port =
            runtime.ports().add(std::make_unique<HttpPort>(runtime.main(), origins, shared_)))
        port_ = port->id;
}

// Only the first of the requests that the port has yet to collect needs a signal.
void Connection::send(Host& host, const SharedExchange& exchange) const {
    JOIST_ASSERT(exchange->is_done.load(std::memory_order_relaxed));
    static_cast<ExchangeRecord&>(*exchange) = {};
    exchange->is_done.store(false, std::memory_order_relaxed);
    std::unique_lock lock(shared_->lock);
    Carrier* carrier = std::exchange(shared_->lent, nullptr);
    if (carrier != nullptr && shared_->requests.empty() && exchange->is_idempotent &&
        exchange->request.size() <= most_bytes_while_lent && shared_->alarm <= exchange->deadline) {
        if (carrier->take_while_lent(exchange)) return;
    } else {
        shared_->requests.push_back(exchange);
        if (shared_->requests.size() > 1) return;
    }
    lock.unlock();
    if (tell_port(host, port_, has_request)) return;
    lock.lock();
    // A port that was closing may have taken the request, and has then finished it.
    if (std::erase(shared_->requests, exchange) == 0) return;
    exchange->error = out_of_descriptors;
    exchange->ended = host.now();
    exchange->is_done = true;
    wake(host, exchange->waiter);
}

void Connection::close(Host& host) const { tell_port(host, port_, close_requested); }

}  // namespace joist::load
