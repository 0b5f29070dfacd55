// The stream of bytes under a protocol. Opening one looks up the host, connects, tunnels through a
// proxy and shakes hands in TLS, as far as each applies. It belongs to a port, and only the
// scheduler that is running that port may use it.
//
// Nothing here blocks. The port passes on the reactor's events with note_events(), and then tries
// again whatever it was waiting for.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "ports/system/descriptor.hpp"
#include "ports/system/tls.hpp"
#include "sched/ports/port.hpp"
#include "tools/load/transport/origin_cache.hpp"
#include "tools/load/transport/phase_clock.hpp"

namespace joist::load {

// Bytes are those of the protocol, without what TLS or a tunnel adds.
struct Traffic {
    std::uint64_t connections = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_received = 0;
};

class Transport {
public:
    struct Opening {
        bool is_open = false;
        std::string_view cause{};  // if it has failed; the text outlasts the run
        // If it is still under way: when to call open() again, even if no event has come.
        Instant next_try = Instant::max();
    };

    // A port reads this much at a time, and this often before it lets other tasks run.
    static constexpr std::size_t read_bytes = std::size_t{64} << 10;
    static constexpr int reads_per_run = 4;

    // The first two must outlast it. It adds to `traffic`, which several transports may share.
    Transport(OriginCache& origins, Traffic& traffic, Offer offer);
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;
    ~Transport();

    // Advances the opening, and tells `clock` as each phase begins. The caller enforces the
    // deadline, which only paces the tries at several addresses. A failure leaves it closed, and a
    // transport that is closed may be opened again.
    Opening open(const Endpoint& endpoint, PortHost& host, Term port, Instant deadline,
                 PhaseClock& clock);
    void close();
    bool is_open() const { return stage_ == Stage::open; }
    // Whether it speaks HTTP/2, or is opening and is not expected to end up with HTTP/1.1.
    bool may_speak_http2(const Endpoint& endpoint) const;

    // These five are for a transport that is open.
    bool speaks_http2() const { return speaks_http2_; }
    Origin& origin() const { return *origin_; }  // it stays after a close
    Instant now() const { return first_reactor_->now(); }
    // The proxy to which requests must name their whole URL, or null. There is one only in clear
    // text, and only with the offers `either` and `http1`.
    const Proxy* forwarding_proxy() const;
    // Whether the peer has taken every byte that was written. No event tells when it has.
    bool is_delivered() const;

    // The first request on a connection tells whether its address is alive. Later calls do nothing.
    void judge_address(bool has_answered, Instant now);

    // Takes a set of Reactor::Readiness.
    void note_events(unsigned readiness);
    // False if a read would only give EAGAIN, which spares the system call.
    bool may_read() const { return may_read_; }
    Transfer read(std::span<char> room);
    // After EAGAIN, the next write must start with the bytes that were not taken. After any other
    // error, what the peer sent before it can still be read, and the last read gives the error.
    Transfer write(std::string_view bytes);
    bool has_been_reset() const;
    // The word in reports for an error of read() or write().
    std::string_view cause_of(AtomTable& atoms, int error) const;

    // Has that reactor watch the socket, if another does. It costs two system calls.
    void follow(Reactor& reactor, Term port) { socket_.follow(reactor, port); }
    // Negative until it has connected.
    int descriptor() const { return socket_.number(); }

private:
    enum class Stage : std::uint8_t { closed, looking_up, connecting, tunnelling, securing, open };
    struct Attempt;
    struct Call;

    Opening look_up(const Call& call);
    Opening connect(const Call& call);
    Opening tunnel(const Call& call);
    Opening secure(const Call& call);
    Opening fail(std::string_view cause, Instant now);
    Opening begin_securing(const Call& call);
    bool needs_tunnel() const;

    OriginCache& origins_;
    Traffic& traffic_;
    Reactor* first_reactor_ = nullptr;  // only for its clock, which any thread may read
    std::shared_ptr<Origin> origin_;
    std::unique_ptr<Attempt> attempt_;  // while it connects and tunnels
    Descriptor socket_;
    std::unique_ptr<TlsSession> tls_;
    std::size_t address_ = 0;  // among the origin's
    int write_error_ = 0;
    const Offer offer_;
    Stage stage_ = Stage::closed;
    bool speaks_http2_ = false;
    bool may_read_ = false;
    bool has_hung_up_ = false;
    bool must_drain_ = false;  // only EAGAIN will show that there is no more to read
    bool is_address_judged_ = true;
};

constexpr std::string_view http2_unsupported = "http2_unsupported";

// The word in reports for a value of errno, such as `connection_refused`.
std::string_view cause_of(AtomTable& atoms, int error);

}  // namespace joist::load
