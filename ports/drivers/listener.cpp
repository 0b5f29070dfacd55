// A listening TCP socket. Its requests are {listen, Port, Options}, {accept, Timeout}, those of
// socket_request(), and `secure`, after which its connections carry nothing until a TLS handshake.
#include <sys/socket.h>

#include <list>

#include "ports/drivers/drivers.hpp"
#include "ports/drivers/tcp.hpp"

namespace joist {
namespace {

class Listener final : public OwnedPort {
public:
    using OwnedPort::OwnedPort;

private:
    Term call(Caller caller, Term name, std::span<const Term> arguments) override {
        if (name == "accept"_atom && arguments.size() == 1 && socket_.is_open()) {
            acceptors_.push_back(caller);
            proceed();
            if (!acceptors_.empty() && !set_timer(acceptors_.back(), arguments[0])) {
                answer(acceptors_.back(), failure(EINVAL));
                acceptors_.pop_back();
            }
            return Term::none();
        }
        if (name == "listen"_atom && arguments.size() == 2 && !socket_.is_open())
            return listen(arguments[0], arguments[1]);
        if (name == "secure"_atom) {
            is_secured_ = true;
            return "ok"_atom;
        }
        const Term answer =
            socket_request(arena(), host().atoms(), socket_, options_, name, arguments);
        return answer.is_value() ? answer : failure(ENOTCONN);
    }

    Term listen(Term port, Term options) {
        constexpr int usual_backlog = 128;
        SocketSpec opening{.network = port_host().reactor().network(),
                           .type = SOCK_STREAM,
                           .port = port,
                           .backlog = usual_backlog};
        int error = open_socket(socket_, opening, options, options_);
        if (error == 0 && socket_.call(&Network::listen, *opening.backlog) != 0) error = errno;
        if (error == 0) error = socket_.watch(port_host().reactor(), id);
        return error == 0 ? "ok"_atom : failure(error);
    }

    void become_ready(unsigned /*readiness*/) override { may_accept_ = true; }

    void proceed() override {
        while (may_accept_ && !acceptors_.empty()) {
            Caller& first = acceptors_.front();
            const Term outcome =
                host().processes().has_process(first.pid) ? accept_for(first.pid) : Term::nil();
            if (!outcome.is_value()) continue;
            answer(first, outcome);
            acceptors_.pop_front();
        }
    }

    // Gives none() if there is no connection after all.
    Term accept_for(Pid acceptor) {
        Descriptor socket(socket_.call(&Network::accept), port_host().reactor().network());
        if (!socket.is_open()) {
            may_accept_ = errno != EAGAIN;
            return errno == EAGAIN || errno == ECONNABORTED ? Term::none() : failure(errno);
        }
        Port* port = port_host().add_port(
            std::make_unique<TcpPort>(acceptor, std::move(socket), options_, is_secured_));
        if (port == nullptr) return error_term(arena(), "system_limit"_atom);
        const Term accepted = port->id;
        if (host().deliver(acceptor, host().make_signal(SignalKind::link, accepted))) {
            port_host().notify(*port, Term::small(0));
        } else {
            const Term exit = arena().tuple({"EXIT"_atom, acceptor.term(), "noproc"_atom});
            host().deliver(Pid(accepted), host().make_signal(SignalKind::link_exit, exit));
        }
        return ok_term(arena(), accepted);
    }

    void time_out(TimerId timer) override {
        const auto late = std::ranges::find(acceptors_, timer, &Caller::timer);
        if (late == acceptors_.end()) return;
        answer(*late, error_term(arena(), "timeout"_atom));
        acceptors_.erase(late);
    }

    void shut() override {
        socket_.close();
        for (Caller& acceptor : std::exchange(acceptors_, {})) answer(acceptor, acceptor.if_closed);
        is_finished = true;
    }

    // A connection that nobody will accept must not keep its writer waiting.
    void wind_up() override { close_quietly(); }

    std::string name() const override { return "tcp_inet"; }

    Descriptor socket_;
    SocketOptions options_;
    std::list<Caller> acceptors_;
    bool may_accept_ = true;
    bool is_secured_ = false;
};

}  // namespace

std::unique_ptr<Port> make_listener_port(Pid owner) { return std::make_unique<Listener>(owner); }

}  // namespace joist
