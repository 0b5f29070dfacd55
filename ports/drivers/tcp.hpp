// A TCP connection, perhaps under TLS. Its requests:
//
//   {connect, Ip, Port, Options, Timeout}
//   {send, Data}   {recv, Length, Timeout}   {shutdown, How}   and those of socket_request()
//   {secure, Context, [HostName] | disable, Options, Timeout}, which gives `badopt` for an option
//   {send_securely, Data}   {recv_securely, Length, Timeout}
//
// The last two never touch clear text. One that sends before the handshake is over waits for that,
// and is told to ask `again`.
#pragma once

#include "ports/drivers/stream_port.hpp"
#include "ports/system/sockets.hpp"
#include "ports/system/tls.hpp"

namespace joist {

class TcpPort final : public StreamPort, private Channel {
public:
    explicit TcpPort(Pid owner) : StreamPort(owner) {}
    // For one that was accepted. It starts watching its socket when it first runs.
    TcpPort(Pid owner, Descriptor socket, const SocketOptions& options, bool is_secured)
        : StreamPort(owner),
          socket_(std::move(socket)),
          options_(options),
          stage_(Stage::accepted),
          is_secured_(is_secured) {}

private:
    enum class Stage : std::uint8_t {
        unconnected,
        accepted,
        connecting,
        awaiting_handshake,  // accepted by a TLS listener
        securing,
        connected,
        disconnected
    };

    Term call(Caller caller, Term name, std::span<const Term> arguments) override;
    void become_ready(unsigned readiness) override;
    void time_out(TimerId timer) override;
    void proceed() override;
    void shut() override;
    Term answer_closer(Caller caller) override;
    void wind_up() override;
    std::size_t held_bytes() const override {
        // OpenSSL's state, and its buffer for each direction.
        constexpr std::size_t tls_bytes = std::size_t{48} << 10;
        return StreamPort::held_bytes() + (tls_ != nullptr ? tls_bytes : 0);
    }
    void give_up() override { disconnect(Term::none()); }
    bool is_flushing() const override { return is_closed || unwritten_bytes() != 0; }
    std::string name() const override { return "tcp_inet"; }

    Channel* channel() override;
    bool wants_input() override;
    std::size_t consume(std::string_view bytes) override;
    void end_input(int error, std::string_view rest) override;
    void fail_output(int error) override;
    void end_output() override;
    void report_loss(std::size_t bytes) override;
    void time_out_sender() override;
    bool suspends_first_sender() const override { return false; }

    Transfer read(std::span<char> room) override;
    Transfer write(std::string_view bytes) override;

    Term connect(Caller caller, std::span<const Term> arguments);
    Term secure(Caller caller, std::span<const Term> arguments);
    Term send(Caller caller, Term data);
    Term send_securely(Caller caller, Term data);
    Term receive(Caller caller, Term length, Term timeout);
    Term shut_down(Term how);
    void finish_connecting();
    void continue_securing();
    void finish_closing();
    bool has_delivered();
    std::string connection_name() const;
    void choose_kind_of_close();
    void follow_sender();
    void hand_on(Term packet, bool is_http);
    void tell_of_end();
    void disconnect(Term reason);
    Term reason_for(int error);
    packet::Type packet_type() const;
    bool is_before_handshake() const {
        return stage_ == Stage::awaiting_handshake || stage_ == Stage::securing;
    }
    Term tag(Term plain, Term secured) const { return is_secured_ ? secured : plain; }

    Descriptor socket_;
    std::unique_ptr<TlsSession> tls_;
    SocketOptions options_;
    Caller waiter_;  // for the connection, the handshake, a packet or the close
    std::vector<Caller> early_senders_;
    std::size_t wanted_bytes_ = 0;
    // Why the input has ended, until a program has been told.
    std::optional<StoredTerm> ending_;
    // While a closed socket waits for the kernel: its timer, and what was in flight as that began.
    TimerId flight_timer_ = TimerId::none;
    std::optional<ssize_t> last_in_flight_;
    Stage stage_ = Stage::unconnected;
    std::uint8_t sends_since_move_ = UINT8_MAX;
    bool is_secured_ = false;
    bool resets_on_close_ = false;  // as the kernel has been told
    bool has_discarded_input_ = false;
    bool is_in_http_head_ = false;
    bool ends_output_ = false;  // once the queue is written
    bool has_ended_output_ = false;
};

}  // namespace joist
