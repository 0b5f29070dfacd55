#include "ports/drivers/owned_port.hpp"

#include "vm/signals/outgoing.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist {

std::size_t OwnedPort::run(const Signal* signals, PortHost& host) {
    JOIST_ASSERT(arena_ == nullptr);  // one scheduler at a time runs a port
    LooseArena arena;
    port_host_ = &host;
    arena_ = &arena;
    const std::size_t before = bytes_in + bytes_out;
    for (; signals != nullptr; signals = signals->following())
        is_closed ? accept_when_closed(*signals) : accept(*signals);
    if (!is_finished) proceed();
    has_unwritten_bytes = !is_finished && is_flushing();
    JOIST_ASSERT(is_closed || !is_finished);
    arena_ = nullptr;
    return bytes_in + bytes_out - before;
}

std::size_t OwnedPort::held_bytes() const {
    constexpr std::size_t driver_bytes = 1024;
    return driver_bytes + kept_.bytes();
}

void OwnedPort::accept(const Signal& signal) {
    const Term term = signal.term;
    switch (signal.kind) {
    case SignalKind::port_event:
        if (term == FinalFlush::wind_up) return wind_up();
        if (term == evict) close("killed"_atom);
        if (term == FinalFlush::give_up || term == evict) return give_up();
        return become_ready(static_cast<unsigned>(term.size_value()));
    case SignalKind::timeout: return time_out(TimerId{term.size_value()});
    case SignalKind::port_call: {
        Caller caller{Pid(term[0]), term[2].is_on_heap() ? "closed"_atom : term[2]};
        if (const Term value = dispatch(caller, term[1]); value.is_value()) answer(caller, value);
        return;
    }
    case SignalKind::message: return accept_message(term);
    case SignalKind::link: links_.emplace(term); return;
    case SignalKind::unlink:
        links_.erase(Pid(term[0]));
        this->signal(Pid(term[0]), SignalKind::unlink_ack, arena().tuple({id, term[1]}));
        return;
    case SignalKind::link_exit:
        if (links_.erase(Pid(term[1])) == 0) return;
        [[fallthrough]];
    case SignalKind::exit:
        if (term[2] != "normal"_atom || Pid(term[1]) == owner_)
            close(term[2] == "kill"_atom ? "killed"_atom : term[2]);
        return;
    case SignalKind::monitor: watchers_.emplace(reference_id(term[1]), Pid(term[0])); return;
    case SignalKind::demonitor: watchers_.erase(reference_id(term)); return;
    default: return;
    }
}

void OwnedPort::accept_when_closed(const Signal& signal) {
    const Term term = signal.term;
    if (signal.kind == SignalKind::port_call) port_host_->reply(Pid(term[0]), term[2]);
    if (signal.kind == SignalKind::monitor)
        tell_watcher(Pid(term[0]), reference_id(term[1]), "noproc"_atom);
    if (signal.kind == SignalKind::link)
        this->signal(Pid(term), SignalKind::link_exit,
                     arena().tuple({"EXIT"_atom, id, "noproc"_atom}));
    const bool is_for_driver =
        signal.kind == SignalKind::port_event || signal.kind == SignalKind::timeout;
    if (signal.kind == SignalKind::unlink || (is_for_driver && !is_finished)) accept(signal);
}

// Anything but {Owner, close}, {Owner, {command, Data}} or {Owner, {connect, Pid}} is the owner's
// fault.
void OwnedPort::accept_message(Term message) {
    const Term request =
        message.is_tuple(2) && message[0] == owner_.term() ? message[1] : Term::nil();
    const Term name = request.is_tuple(2) ? request[0] : Term::nil();
    if (request == "close"_atom) {
        close();
        tell_owner({id, "closed"_atom});
    } else if (name == "connect"_atom && request[1].is_pid()) {
        tell_owner({id, "connected"_atom});
        owner_ = Pid(request[1]);
    } else if (name != "command"_atom ||
               call({}, name, request.fields().subspan(1)) == "badarg"_atom) {
        signal(owner_, SignalKind::exit, arena().tuple({"EXIT"_atom, id, "badsig"_atom}));
    }
}

Term OwnedPort::dispatch(Caller caller, Term request) {
    const bool has_arguments = request.is_tuple() && request.arity() != 0;
    const Term name = has_arguments ? request[0] : request;
    const std::span<const Term> arguments =
        has_arguments ? request.fields().subspan(1) : std::span<Term>();
    if (name == "info"_atom) return describe();
    if (name == "keep"_atom && arguments.size() == 1) kept_ = {host().copier(), arguments[0]};
    if (name == "keep"_atom || name == "kept"_atom) return kept_.copy_to(arena());
    if (name == "close"_atom) {
        close();
        return answer_closer(caller);
    }
    if (name != "adopt"_atom) return call(caller, name, arguments);
    if (arguments.size() != 1 || !arguments[0].is_pid() ||
        !signal(Pid(arguments[0]), SignalKind::link, id))
        return "badarg"_atom;
    owner_ = *links_.emplace(arguments[0]).first;
    return "ok"_atom;
}

Term OwnedPort::describe() const {
    ListBuilder links(arena());
    for (const Pid other : links_) links.add(other.term());
    const auto fact = [this](Term key, Term value) { return arena().tuple({key, value}); };
    return arena().list(
        {fact("name"_atom, foreign_character_list(arena(), name())),
         fact("links"_atom, links.finish()), fact("id"_atom, Term::from_size(id.payload())),
         fact("connected"_atom, owner_.term()), fact("input"_atom, Term::from_size(bytes_in)),
         fact("output"_atom, Term::from_size(bytes_out)), fact("os_pid"_atom, os_pid()),
         fact("queue_size"_atom, Term::from_size(unwritten_bytes()))});
}

void OwnedPort::unlink_owner() {
    if (links_.erase(owner_) != 0)
        signal(owner_, SignalKind::unlink, arena().tuple({id, Term::small(0)}));
}

bool OwnedPort::close_quietly() {
    if (is_closed.exchange(true)) return false;
    shut();
    return true;
}

void OwnedPort::close(Term reason) {
    if (!close_quietly()) return;
    for (const Pid other : std::exchange(links_, {}))
        signal(other, SignalKind::link_exit, arena().tuple({"EXIT"_atom, id, reason}));
    for (const auto& [monitor, watcher] : std::exchange(watchers_, {}))
        tell_watcher(watcher, monitor, reason);
}

void OwnedPort::tell_watcher(Pid watcher, ReferenceId monitor, Term reason) const {
    signal(watcher, SignalKind::down,
           down_message(arena(), make_reference(arena(), monitor), id, Term::nil(), reason));
}

void OwnedPort::tell_owner(std::initializer_list<Term> elements) {
    signal(owner_, SignalKind::message, arena().tuple(elements));
}

void OwnedPort::answer(Caller& caller, Term value) {
    if (caller.timer != TimerId::none)
        host().timers().cancel_timer(caller.timer, ReferenceId::none);
    if (caller.is_waiting()) port_host_->reply(caller.pid, value);
    caller = {};
}

bool OwnedPort::set_timer(Caller& caller, Term timeout) {
    if (is_timeout(timeout))
        caller.timer = start_timer(std::chrono::milliseconds(timeout.small_value()));
    return is_timeout(timeout) || timeout == "infinity"_atom;
}

TimerId OwnedPort::start_timer(Duration delay) {
    return host().timers().start_timer({host().now() + delay, id});
}

bool OwnedPort::has_room_for(Term iodata, std::size_t copies) const {
    const std::size_t bytes = copies * iodata_bytes(iodata).value_or(0);
    if (bytes < large_request_bytes) return true;
    MemoryBudget& budget = host().memory_budget();
    const bool has_room = budget.reserve(Pid(id), bytes, MemoryBudget::Purpose::final_request);
    budget.settle(Pid(id));
    return has_room;
}

Term OwnedPort::data_term(std::string_view bytes, bool is_binary) const {
    return is_binary ? bits::from_bytes(arena(), bytes) : byte_list(arena(), bytes);
}

}  // namespace joist
