#include "ports/drivers/tcp.hpp"

#include <sys/socket.h>

#include <algorithm>

#include "ports/drivers/drivers.hpp"
#include "vm/packet/http.hpp"
#include "vm/term/list_building.hpp"

namespace joist {

std::unique_ptr<Port> make_tcp_port(Pid owner) { return std::make_unique<TcpPort>(owner); }

Term TcpPort::call(Caller caller, Term name, std::span<const Term> arguments) {
    const auto is = [&](Term wanted, std::size_t count) {
        return name == wanted && arguments.size() == count;
    };
    if (stage_ == Stage::accepted) proceed();
    if (is("send"_atom, 1) || is("command"_atom, 1)) return send(caller, arguments[0]);
    if (is("recv"_atom, 2)) return receive(caller, arguments[0], arguments[1]);
    if (is("connect"_atom, 4) && stage_ == Stage::unconnected) return connect(caller, arguments);
    if (is("secure"_atom, 4)) return secure(caller, arguments);
    if (is("send_securely"_atom, 1)) return send_securely(caller, arguments[0]);
    if (is("recv_securely"_atom, 2))
        return is_secured_ ? receive(caller, arguments[0], arguments[1]) : failure(ENOTCONN);
    if (is("shutdown"_atom, 1)) return shut_down(arguments[0]);
    const Term packet = options_.packet;
    const Term answer = socket_request(arena(), host().atoms(), socket_, options_, name, arguments);
    if (options_.packet != packet) is_in_http_head_ = false;
    return answer.is_value() ? answer : failure(ENOTCONN);
}

Term TcpPort::connect(Caller caller, std::span<const Term> arguments) {
    const std::optional<Address> peer = Address::from_terms(arguments[0], arguments[1]);
    if (!peer) return failure(EINVAL);
    SocketSpec opening{
        .network = port_host().reactor().network(), .type = SOCK_STREAM, .family = peer->family()};
    int error = open_socket(socket_, opening, arguments[2], options_);
    if (error == 0 && socket_.call(&Network::connect, peer->data(), peer->size) != 0 &&
        errno != EINPROGRESS)
        error = errno;
    if (error == 0) error = socket_.watch(port_host().reactor(), id);
    if (error == 0 && !set_timer(caller, arguments[3])) error = EINVAL;
    if (error != 0) return failure(error);
    waiter_ = caller;
    stage_ = Stage::connecting;
    return Term::none();
}

void TcpPort::finish_connecting() {
    int error = 0;
    socklen_t size = sizeof error;
    socket_.call(&Network::get_option, SOL_SOCKET, SO_ERROR, &error, &size);
    stage_ = error == 0 ? Stage::connected : Stage::disconnected;
    answer(waiter_, error == 0 ? "ok"_atom : failure(error));
}

Term TcpPort::secure(Caller caller, std::span<const Term> arguments) {
    if ((stage_ != Stage::connected && stage_ != Stage::awaiting_handshake) || has_input_ended)
        return caller.if_closed;
    const TlsContext* context = TlsContext::in(arguments[0]);
    const bool checks_name = arguments[1] != "disable"_atom;
    const std::optional<std::string> host_name =
        checks_name ? native_text(arguments[1]) : std::nullopt;
    if (tls_ != nullptr || waiter_.is_waiting() || context == nullptr ||
        (checks_name && !host_name))
        return failure(EINVAL);
    if (host().is_simulated) return failure(ENOTSUP);
    std::vector<Term> changes;
    if (!each_of(arguments[2],
                 [&](Term option) { return changes.emplace_back(option).is_value(); }) ||
        options_.set(socket_, changes) != 0)
        return "badopt"_atom;
    if (!set_timer(caller, arguments[3])) return failure(EINVAL);
    tls_ = TlsSession::start(*context, socket_.number(), host_name, take_input().view());
    waiter_ = caller;
    is_secured_ = true;
    stage_ = Stage::securing;
    return Term::none();
}

// What was sent before the upgrade goes out first, in clear as it was meant to.
void TcpPort::continue_securing() {
    if (unwritten_bytes() != 0) pump_output();
    if (stage_ != Stage::securing) {
        answer(waiter_, waiter_.if_closed);
        return close();
    }
    if (unwritten_bytes() != 0) return;
    const int error = tls_->handshake();
    if (error == EAGAIN) return;
    if (error != 0) {
        answer(waiter_, error_term(arena(), reason_for(error)));
        return close();
    }
    stage_ = Stage::connected;
    answer(waiter_, "ok"_atom);
    for (Caller& sender : std::exchange(early_senders_, {})) answer(sender, "again"_atom);
}

Term TcpPort::send(Caller caller, Term data) {
    if (stage_ != Stage::connected || ends_output_) return caller.if_closed;
    follow_sender();
    watermarks = {options_.high_watermark.size_value(), options_.low_watermark.size_value()};
    delays_output = options_.delay_send == "true"_atom;
    if (const int error = queue_output(data, packet_type())) return failure(error);
    return when_room(caller, "ok"_atom, options_.send_timeout);
}

Term TcpPort::send_securely(Caller caller, Term data) {
    if (!is_secured_) return failure(ENOTCONN);
    if (!is_before_handshake()) return send(caller, data);
    early_senders_.push_back(caller);
    return Term::none();
}

// A process goes where it is woken, so the two would drift back to the scheduler that watches the
// socket. The socket moves instead, and a process that was stolen stays stolen.
void TcpPort::follow_sender() {
    constexpr std::uint8_t sends_between_moves = 16;
    if (sends_since_move_ < sends_between_moves) {
        ++sends_since_move_;
    } else if (!socket_.is_watched_by(port_host().reactor())) {
        socket_.watch(port_host().reactor(), id);
        sends_since_move_ = 0;
    }
}

Term TcpPort::receive(Caller caller, Term length, Term timeout) {
    if (is_before_handshake()) return error_term(arena(), "notsup_on_transport_accept_socket"_atom);
    const bool is_raw = packet_type() == packet::Type::raw;
    if (options_.active.is_active() || !length.is_size() || (!is_raw && length != Term::small(0)))
        return failure(EINVAL);
    if (waiter_.is_waiting() && host().processes().has_process(waiter_.pid))
        return failure(EALREADY);
    if (length.size_value() > most_packet_bytes) return failure(ENOMEM);
    if (stage_ != Stage::connected && !ending_) return failure(ENOTCONN);
    answer(waiter_, Term::nil());
    waiter_ = caller;
    wanted_bytes_ = length.size_value();
    proceed();
    if (waiter_.is_waiting() && !set_timer(waiter_, timeout)) answer(waiter_, failure(EINVAL));
    return Term::none();
}

Term TcpPort::shut_down(Term how) {
    const bool reads = how == "read"_atom || how == "read_write"_atom;
    if (stage_ != Stage::connected) return failure(ENOTCONN);
    if (!reads && how != "write"_atom) return failure(EINVAL);
    if (reads) socket_.call(&Network::shut_down, SHUT_RD);
    ends_output_ |= how != "read"_atom;
    return "ok"_atom;
}

void TcpPort::become_ready(unsigned readiness) {
    StreamPort::become_ready(readiness);
    if (stage_ == Stage::connecting && (readiness & Reactor::writable) != 0) finish_connecting();
}

void TcpPort::time_out(TimerId timer) {
    if (timer == flight_timer_) return static_cast<void>(flight_timer_ = TimerId::none);
    if (timer != waiter_.timer) return StreamPort::time_out(timer);
    answer(waiter_, is_closed ? "ok"_atom : error_term(arena(), "timeout"_atom));
    if (stage_ == Stage::securing) close();
}

void TcpPort::time_out_sender() {
    if (options_.send_timeout_close == "true"_atom) disconnect("closed"_atom);
}

void TcpPort::proceed() {
    if (stage_ == Stage::accepted) {
        stage_ = is_secured_ ? Stage::awaiting_handshake : Stage::connected;
        if (const int error = socket_.watch(port_host().reactor(), id)) disconnect(posix(error));
    }
    if (stage_ == Stage::securing && !is_closed) continue_securing();
    if (!is_before_handshake() && std::exchange(options_.has_run_out, false))
        tell_owner({tag("tcp_passive"_atom, "ssl_passive"_atom), id});
    if (stage_ == Stage::connected) pump_output();
    if (stage_ == Stage::connected) pump_input();
    if (ending_ && wants_input()) tell_of_end();
    choose_kind_of_close();
    if (is_closed) finish_closing();
}

// While bytes are queued, the kernel is set to reset the connection when it is closed. However the
// VM then ends, the peer cannot take a part of the stream for the whole.
void TcpPort::choose_kind_of_close() {
    const bool resets = unwritten_bytes() != 0 || options_.resets_on_close();
    if (resets == resets_on_close_ || !socket_.is_open()) return;
    resets_on_close_ = resets;
    const linger setting{resets ? 1 : 0, 0};
    socket_.call(&Network::set_option, SOL_SOCKET, SO_LINGER, &setting, sizeof setting);
}

void TcpPort::shut() {
    answer(waiter_, waiter_.if_closed);
    release_senders(Term::none());
    if (stage_ != Stage::connected || options_.resets_on_close()) disconnect(Term::none());
}

Term TcpPort::answer_closer(Caller caller) {
    if (options_.lingers == "false"_atom || stage_ != Stage::connected) return "ok"_atom;
    waiter_ = caller;
    waiter_.timer = start_timer(std::chrono::seconds(options_.linger_seconds.small_value()));
    return Term::none();
}

// The two addresses, in an order that is the same at both ends. Empty if the peer is gone.
std::string TcpPort::connection_name() const {
    std::array<std::string, 2> ends;
    for (const bool of_peer : {false, true}) {
        Address address;
        if (socket_.call(&Network::get_name, of_peer, address.data(), &address.size) != 0)
            return {};
        ends[of_peer ? 1 : 0].assign(reinterpret_cast<const char*>(address.data()), address.size);
    }
    std::ranges::sort(ends);
    return ends[0] + ends[1];
}

void TcpPort::wind_up() {
    socket_.follow(port_host().reactor(), id);
    // The timer may be that of a scheduler which has stopped.
    flight_timer_ = TimerId::none;
    last_in_flight_.reset();
    if (unwritten_bytes() != 0) port_host().final_flush().note_socket(id, connection_name());
    StreamPort::wind_up();
}

void TcpPort::finish_closing() {
    if (stage_ == Stage::connected && !has_delivered()) return;
    if (tls_ != nullptr) tls_->send_close_notify();
    disconnect(Term::none());
    answer(waiter_, "ok"_atom);
    if (flight_timer_ != TimerId::none)
        host().timers().cancel_timer(flight_timer_, ReferenceId::none);
    is_finished = true;
}

// The kernel goes on sending after a close, unless input comes: then it resets the connection and
// drops the rest. A TLS peer may send a ticket at any time, and another may be answering. So such a
// socket stays open while its bytes are in flight, for as long as they make headway.
bool TcpPort::has_delivered() {
    constexpr std::chrono::seconds time_for_headway{5};
    if (awaits_wind_up()) return false;
    if (tls_ != nullptr || has_discarded_input_ || unwritten_bytes() != 0)
        has_discarded_input_ |= discard_input(*this);
    if (unwritten_bytes() != 0) return false;
    if (tls_ == nullptr && !has_discarded_input_ && !waiter_.is_waiting()) return true;
    const ssize_t in_flight = socket_.call(&Network::bytes_in_flight);
    // When the peer acknowledges the end of the stream, the socket becomes ready. The end must also
    // go first where more input may have come, since a close would then send only a reset.
    if ((in_flight > 0 || has_discarded_input_) && !std::exchange(ends_output_, true)) end_output();
    if (in_flight <= 0) return true;
    if (flight_timer_ != TimerId::none) return false;
    if (last_in_flight_ && in_flight >= *last_in_flight_ && !waiter_.is_waiting()) return true;
    last_in_flight_ = in_flight;
    flight_timer_ = start_timer(time_for_headway);
    return false;
}

void TcpPort::report_loss(std::size_t bytes) {
    FinalFlush& flush = port_host().final_flush();
    if (!flush.has_peer_of(id))
        flush.note_loss(bytes, "a socket's peer", FinalFlush::Loss::fails_run);
}

Channel* TcpPort::channel() {
    if (stage_ == Stage::securing) return this;
    if (stage_ != Stage::connected) return nullptr;
    return tls_ != nullptr ? static_cast<Channel*>(tls_.get()) : this;
}

Transfer TcpPort::read(std::span<char> room) {
    return transferred(socket_.call(&Network::receive, room, nullptr, nullptr));
}

Transfer TcpPort::write(std::string_view bytes) {
    return transferred(socket_.call(&Network::send, bytes, nullptr, 0));
}

// A process that was killed as it waited must not take a packet with it.
bool TcpPort::wants_input() {
    if (waiter_.is_waiting() && !host().processes().has_process(waiter_.pid))
        answer(waiter_, Term::nil());
    return !is_closed && (waiter_.is_waiting() || options_.active.is_active());
}

packet::Type TcpPort::packet_type() const {
    const packet::Type type = packet::type_named(options_.packet).value_or(packet::Type::raw);
    if (!is_in_http_head_) return type;
    return type == packet::Type::http       ? packet::Type::httph
           : type == packet::Type::http_bin ? packet::Type::httph_bin
                                            : type;
}

std::size_t TcpPort::consume(std::string_view bytes) {
    const packet::Type type = packet_type();
    const bool is_http = type >= packet::Type::http;
    const std::size_t limit = options_.packet_size.size_value();
    const std::size_t longest_line = options_.buffer.size_value();
    const packet::Limits limits{limit != 0 ? limit
                                : is_http  ? longest_line
                                           : most_packet_bytes,
                                is_http ? 0 : longest_line,
                                static_cast<char>(options_.line_delimiter.size_value())};
    packet::Frame frame = packet::measure(type, bytes, limits);
    if (type == packet::Type::raw && waiter_.is_waiting() && wanted_bytes_ != 0) {
        if (bytes.size() < wanted_bytes_) return 0;
        frame.size = wanted_bytes_;
    }
    if (frame.status == packet::Frame::Status::partial) return 0;
    if (frame.status == packet::Frame::Status::invalid) {
        disconnect(posix(EMSGSIZE));
        return bytes.size();
    }
    const std::string_view body =
        bytes.substr(frame.header, frame.size - frame.header - frame.padding);
    const Term packet = is_http ? packet::read_http(arena(), type, body)
                                : data_term(body, options_.mode == "binary"_atom);
    if (is_http)
        is_in_http_head_ =
            packet != "http_eoh"_atom && (is_in_http_head_ || packet[0] != "http_error"_atom);
    hand_on(packet, is_http);
    return frame.size;
}

void TcpPort::hand_on(Term packet, bool is_http) {
    if (waiter_.is_waiting()) return answer(waiter_, ok_term(arena(), packet));
    tell_owner({tag(is_http ? "http"_atom : "tcp"_atom, "ssl"_atom), id, packet});
    if (options_.active.use_one()) tell_owner({tag("tcp_passive"_atom, "ssl_passive"_atom), id});
}

Term TcpPort::reason_for(int error) {
    if (error == EPROTO && tls_ != nullptr) return tls_->failure(arena());
    const bool is_reset = error == ECONNRESET || error == EPIPE;
    return error == 0 || (is_reset && options_.show_econnreset == "false"_atom)
               ? "closed"_atom
               : posix(is_reset ? ECONNRESET : error);
}

void TcpPort::end_input(int error, std::string_view /*rest*/) {
    if (error != 0) return disconnect(reason_for(error));
    ending_.emplace(host().copier(), "closed"_atom);
}

void TcpPort::tell_of_end() {
    const Term reason = std::exchange(ending_, std::nullopt)->copy_to(arena());
    const bool is_half_closed =
        options_.exit_on_close == "false"_atom && stage_ == Stage::connected;
    if (waiter_.is_waiting()) {
        answer(waiter_, error_term(arena(), reason));
        if (is_half_closed || unwritten_bytes() != 0)
            return static_cast<void>(ending_.emplace(host().copier(), reason));
        if (tls_ != nullptr) tls_->send_close_notify();
        return disconnect(Term::none());
    }
    if (reason != "closed"_atom) tell_owner({tag("tcp_error"_atom, "ssl_error"_atom), id, reason});
    tell_owner({tag("tcp_closed"_atom, "ssl_closed"_atom), id});
    if (is_half_closed) return;
    unlink_owner();
    close();
}

// `reason` is for whoever next wants input, unless it is none().
void TcpPort::disconnect(Term reason) {
    choose_kind_of_close();
    for (Caller& sender : std::exchange(early_senders_, {})) answer(sender, sender.if_closed);
    drop_output(reason.is_value() ? error_term(arena(), reason) : reason);
    tls_.reset();
    socket_.close();
    stage_ = Stage::disconnected;
    if (reason.is_value()) ending_.emplace(host().copier(), reason);
}

void TcpPort::fail_output(int error) { disconnect(reason_for(error)); }

void TcpPort::end_output() {
    if (!ends_output_ || has_ended_output_ || (tls_ != nullptr && !tls_->send_close_notify()))
        return;
    has_ended_output_ = true;
    socket_.call(&Network::shut_down, SHUT_WR);
}

}  // namespace joist
