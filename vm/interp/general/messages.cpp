// Starting processes, sending and receiving.
#include "vm/interp/exits.hpp"
#include "vm/interp/general/forms.hpp"
#include "vm/interp/receive.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/signals/outgoing.hpp"
#include "vm/signals/spawn.hpp"

namespace joist {
namespace {

// Whether it waits or not, the process goes on at the jump that follows the instruction.
const Word* wait_at(Machine& machine, const CodeSite& site) {
    machine.take_reduction();
    const std::size_t live_x = prepare_safe_point(machine, site);
    if (std::exchange(machine.process().has_wake_event, false)) {
        return safe_point(machine, stubs::resume_caller(), live_x);
    }
    return suspend(machine, Slice::End::waiting, stubs::resume_caller(), live_x);
}

const Word* send_value(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term to = e.get(0);
    if (to.is_pid()) [[likely]] {
        post(machine, Pid(to), SignalKind::message, e.get(1));
    } else if (!send_message(machine, to, e.get(1))) {
        return e.raise_as("send"_atom, std::array{to, e.get(1)}, "badarg"_atom);
    }
    return e.next();
}

const Word* start_process(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    std::array<Term, max_function_arity> arguments;
    const std::size_t count = e.count() - 2;
    for (std::size_t i = 0; i < count; ++i) arguments[i] = e.get(i + 2);
    const Function* function = address_in<Function>(e.operand(1));
    const PreparedChild child =
        prepare_child(machine, function->entry, std::span(arguments).first(count));
    if (!child) return e.fail("system_limit"_atom);
    child->descend_from(machine.process(), function);
    if (e.site().opcode == isa::Opcode::start_link) link_child(machine.process(), *child);
    const Term pid = child->pid.term();
    machine.host().processes().launch(*child);
    machine.charge(spawn_reductions * Context::steps_per_reduction);
    return e.give(pid);
}

}  // namespace

const Word* general::switch_point(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    if (machine.process().mailbox.is_being_searched()) return e.next();
    SharedOperation operation{&e.site()};
    if (e.site().opcode == isa::Opcode::call_import ||
        e.site().opcode == isa::Opcode::tail_import) {
        operation.native = address_in<Export>(e.operand(0));
        operation.arguments = {machine.x(), operation.native->arity};
    }
    if (!machine.host().switches_before(operation)) return e.next();
    return suspend(machine, Slice::End::yielded, stubs::resume_caller(),
                   prepare_safe_point(machine, e.site()));
}

const Word* general::send(Machine& machine, const Word* ip) {
    return run_copying<send_value>(machine, ip);
}

const Word* general::start(Machine& machine, const Word* ip) {
    return run_copying<start_process>(machine, ip);
}

const Word* general::peek(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    Process& process = machine.process();
    // Once the time is up, newer messages must not keep the receive going.
    if (!process.timed_out) {
        machine.slice().site = &e.site();
        machine.signals().accept(process);
        if (machine.signals().is_told_to_exit()) return exit_as_told(machine, &e.site());
    }
    if (const Signal* message = process.mailbox.peek()) return e.give(message->term);
    process.has_wake_event = false;
    return e.label(1);
}

const Word* general::take(Machine& machine, const Word* ip) {
    machine.process().mailbox.take(machine.active_heap(), machine.host().blocks());
    stop_receive_timer(machine);
    return ip + 1;
}

const Word* general::pass(Machine& machine, const Word* ip) {
    machine.process().mailbox.pass(machine.active_heap());
    return ip + 1;
}

const Word* general::pass_older(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    if (e.get(0).is_reference()) machine.process().mailbox.pass_older(reference_id(e.get(0)));
    return e.next();
}

const Word* general::wait(Machine& machine, const Word* ip) {
    return wait_at(machine, site_of(ip));
}

const Word* general::wait_for(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    Process& process = machine.process();
    const Term timeout = e.get(0);
    if (process.timed_out || timeout == Term::small(0)) {
        leave_receive(machine);
        return e.next() + jump_words;
    }
    if (process.receive_timer == TimerId::none && timeout != "infinity"_atom) {
        if (!is_timeout(timeout)) {
            leave_receive(machine);
            return e.fail("timeout_value"_atom);
        }
        Host& host = machine.host();
        const Instant deadline = host.now() + std::chrono::milliseconds(timeout.small_value());
        process.receive_timer = host.timers().start_timer({deadline, process.pid.term()});
    }
    return wait_at(machine, e.site());
}

}  // namespace joist
