// A UDP socket. Its requests are {open, Port, Options}, {connect, Ip, Port}, {send, Data},
// {send, Ip, Port, Data}, {recv, Timeout}, and those of socket_request().
#include <sys/socket.h>

#include "ports/drivers/drivers.hpp"
#include "ports/drivers/owned_port.hpp"
#include "ports/system/sockets.hpp"

namespace joist {
namespace {

class UdpPort final : public OwnedPort {
public:
    using OwnedPort::OwnedPort;

private:
    Term call(Caller caller, Term name, std::span<const Term> arguments) override {
        const auto is = [&](Term wanted, std::size_t count) {
            return name == wanted && arguments.size() == count;
        };
        if (is("open"_atom, 2) && !socket_.is_open()) {
            SocketSpec opening{.network = port_host().reactor().network(),
                               .type = SOCK_DGRAM,
                               .port = arguments[0]};
            const int error = open_socket(socket_, opening, arguments[1], options_);
            return outcome(error != 0 ? error : socket_.watch(port_host().reactor(), id));
        }
        if (is("send"_atom, 1)) return send(nullptr, arguments[0]);
        if (is("send"_atom, 3) || is("connect"_atom, 2)) {
            const std::optional<Address> peer = Address::from_terms(arguments[0], arguments[1]);
            if (!peer) return failure(EINVAL);
            if (name == "send"_atom) return send(&*peer, arguments[2]);
            return outcome(socket_.call(&Network::connect, peer->data(), peer->size) == 0 ? 0
                                                                                          : errno);
        }
        if (is("recv"_atom, 1)) return receive(caller, arguments[0]);
        const Term answer =
            socket_request(arena(), host().atoms(), socket_, options_, name, arguments);
        return answer.is_value() ? answer : failure(EINVAL);
    }

    Term outcome(int error) const { return error == 0 ? "ok"_atom : failure(error); }

    Term send(const Address* peer, Term data) {
        std::string bytes;
        if (!has_room_for(data, 1)) return failure(EMSGSIZE);
        if (!append_iodata(bytes, data)) return failure(EINVAL);
        const ssize_t sent =
            socket_.call(&Network::send, bytes, peer != nullptr ? peer->data() : nullptr,
                         peer != nullptr ? peer->size : 0);
        if (sent < 0) return failure(errno);
        bytes_out += bytes.size();
        return "ok"_atom;
    }

    Term receive(Caller caller, Term timeout) {
        if (options_.active.is_active()) return failure(EINVAL);
        if (has_receiver()) return failure(EALREADY);
        receiver_ = caller;
        may_read_ = true;
        proceed();
        if (receiver_.is_waiting() && !set_timer(receiver_, timeout))
            answer(receiver_, failure(EINVAL));
        return Term::none();
    }

    bool has_receiver() {
        if (receiver_.is_waiting() && !host().processes().has_process(receiver_.pid))
            answer(receiver_, Term::nil());
        return receiver_.is_waiting();
    }

    void become_ready(unsigned readiness) override {
        may_read_ |= (readiness & Reactor::readable) != 0;
    }

    void proceed() override {
        // Then other tasks have their turn.
        constexpr int datagrams_per_run = 8;
        if (std::exchange(options_.has_run_out, false)) tell_owner({"udp_passive"_atom, id});
        for (int count = 0;
             may_read_ && socket_.is_open() && (has_receiver() || options_.active.is_active());
             ++count) {
            if (port_host().is_stopping()) return;
            if (count == datagrams_per_run) return run_again();
            read_one();
        }
    }

    void read_one() {
        std::array<char, 65536> room;
        Address peer;
        const std::size_t longest = std::min(room.size(), options_.buffer.size_value());
        const ssize_t size = socket_.call(&Network::receive, std::span(room).first(longest),
                                          peer.data(), &peer.size);
        if (size < 0) {
            const int error = errno;
            may_read_ = error != EAGAIN;
            if (error == EAGAIN) return;
            return receiver_.is_waiting() ? answer(receiver_, failure(error))
                                          : tell_owner({"udp_error"_atom, id, posix(error)});
        }
        bytes_in += static_cast<std::size_t>(size);
        const Term data = data_term({room.data(), static_cast<std::size_t>(size)},
                                    options_.mode == "binary"_atom);
        if (receiver_.is_waiting())
            return answer(receiver_,
                          ok_term(arena(), arena().tuple({peer.ip(arena()), peer.port(), data})));
        tell_owner({"udp"_atom, id, peer.ip(arena()), peer.port(), data});
        if (options_.active.use_one()) tell_owner({"udp_passive"_atom, id});
    }

    void time_out(TimerId timer) override {
        if (timer == receiver_.timer) answer(receiver_, error_term(arena(), "timeout"_atom));
    }

    void shut() override {
        socket_.close();
        answer(receiver_, receiver_.if_closed);
        is_finished = true;
    }

    std::string name() const override { return "udp_inet"; }

    Descriptor socket_;
    SocketOptions options_;
    Caller receiver_;
    bool may_read_ = true;
};

}  // namespace

std::unique_ptr<Port> make_udp_port(Pid owner) { return std::make_unique<UdpPort>(owner); }

}  // namespace joist
