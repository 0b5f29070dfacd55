// Calls by value and by name, and the stubs at which a process goes on with a call.
#include "vm/interp/calls.hpp"

#include "vm/interp/general/execution.hpp"
#include "vm/interp/general/forms.hpp"
#include "vm/interp/native_calls.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/signals/outgoing.hpp"

namespace joist {

const Word* general::call_fun(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return joist::call_fun(machine, &e.site(), e.get(0), e.number(1));
}

const Word* general::call_named(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return joist::call_named(machine, &e.site(), e.get(0), e.get(1), e.number(2));
}

const Word* general::call_loaded(Machine& machine, const Word* /*ip*/) {
    machine.process().dirty_job = DirtyJobKind::none;
    Term* x = machine.x();
    const Term module = x[0];
    const Term name = x[1];
    std::size_t arity = 0;
    for (Term rest = x[2]; rest.is_cons(); rest = rest.tail()) x[arity++] = rest.head();
    return joist::call_loaded(machine, nullptr, module, name, arity);
}

const Word* general::resume_native(Machine& machine, const Word* /*ip*/) {
    const Term* x = machine.x();
    return run_native(machine, nullptr, *term_to_pointer<const Native*>(x[1]),
                      term_to_pointer<NativeBody>(x[0]), x + first_state_register);
}

const Word* general::await_reply(Machine& machine, const Word* ip) {
    const Term reply = machine.signals().take_reply();
    if (!reply.is_value()) return suspend(machine, Slice::End::waiting, ip, 1);
    machine.x()[0] = reply;
    return stubs::return_value();
}

const Word* general::enter_stub(Machine& machine, const Word* ip) {
    const auto& target = static_cast<const Export&>(*ip[-1].function);
    const Native* native = target.native.load(std::memory_order_relaxed);
    if (native == nullptr) {
        native = machine.worker().code().natives().find(target.module, target.name, target.arity);
        if (native == nullptr) return call_through_stub(machine, ip, target);
        target.native.store(native, std::memory_order_relaxed);
    }
    if (machine.host().is_simulated && is_on_shared_state(*native) &&
        switches_at(machine, ip, {nullptr, &target, {machine.x(), target.arity}})) [[unlikely]]
        return suspend(machine, Slice::End::yielded, ip, target.arity);
    return run_native(machine, nullptr, *native, native->body, machine.x());
}

const Word* general::enter_unlinked(Machine& machine, const Word* ip) {
    return call_through_link_stub(machine, ip);
}

}  // namespace joist
