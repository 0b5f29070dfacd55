#include "sched/services/scheduler_ports.hpp"

#include "sched/state/delivery.hpp"
#include "vm/assert.hpp"
#include "vm/term/bits.hpp"

namespace joist {

Term SchedulerPorts::open_port(Term driver, Pid owner) {
    std::unique_ptr<Port> made = runtime_.make_port ? runtime_.make_port(driver, owner) : nullptr;
    if (made == nullptr) return Term::none();
    const Port* port = add_port(std::move(made));
    return port != nullptr ? port->id : Term::too_large();
}

// The two consoles belong to the VM itself, and are left out.
std::vector<Term> SchedulerPorts::open_ports() {
    std::vector<Term> open;
    for (const Port* port : runtime_.ports().all()) {
        if (!port->is_closed && port->id.payload() > console(Stream::error).payload())
            open.push_back(port->id);
    }
    return open;
}

PortState SchedulerPorts::port_command(Term port, Term binary) {
    JOIST_ASSERT(port.is_port() && bits::is_binary(binary));
    Port* target = runtime_.ports().find(port);
    if (target == nullptr || target->is_closed.load(std::memory_order_relaxed)) {
        return PortState::closed;
    }
    const std::size_t bytes = bits::view(binary).size / 8;
    const std::size_t queued = target->queued_bytes.fetch_add(bytes, std::memory_order_relaxed);
    deliver_to_port(own_, target, own_.host.make_signal(SignalKind::port_command, binary));
    return queued + bytes <= Port::busy_bytes ? PortState::ready : PortState::busy;
}

void SchedulerPorts::port_sync(Term port, Pid from, Term value) {
    JOIST_ASSERT(port.is_port() && !value.is_on_heap());
    monitor_.report_busy_port(from, port);
    LooseArena arena;
    const Term request = arena.tuple({from.term(), value});
    deliver_to_port(own_, runtime_.ports().find(port),
                    own_.host.make_signal(SignalKind::port_sync, request));
}

Port* SchedulerPorts::add_port(std::unique_ptr<Port> port) {
    return runtime_.ports().add(std::move(port));
}

void SchedulerPorts::notify(Port& port, Term event) { notify_port(own_, port, event); }

void SchedulerPorts::reply(Pid to, Term value) {
    deliver_signal(own_, to, own_.host.make_signal(SignalKind::reply, value));
}

}  // namespace joist
