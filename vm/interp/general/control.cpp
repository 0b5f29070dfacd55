// Safe points, guard natives, raising, and the end of a process.
#include "vm/interp/exits.hpp"
#include "vm/interp/general/forms.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/proc/stack_trace.hpp"

namespace joist {
namespace {

const Word* call_guard(const Execution& e) {
    constexpr std::size_t first_argument = 3;
    const Native& native =
        *address_in<Export>(e.operand(1))->native.load(std::memory_order_relaxed);
    std::array<Term, max_guard_arity> arguments{};
    for (std::size_t i = first_argument; i < e.count(); ++i) {
        arguments[i - first_argument] = e.get(i);
    }
    return e.give_from_guard(native, arguments.data());
}

}  // namespace

const Word* general::enter(Machine& machine, const Word* ip) { return enter_function(machine, ip); }

const Word* general::before_return(Machine& machine, const Word* /*ip*/) {
    return out_of_reductions(machine, stubs::resume_caller(), 1);
}

const Word* general::loop(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return out_of_reductions(machine, stubs::resume_caller(),
                             prepare_safe_point(machine, e.site()));
}

const Word* general::reserve_frame(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    if (machine.reserve_stack(e.number(0))) return e.next();
    return throw_at(machine, nullptr, {"error"_atom, "system_limit"_atom});
}

const Word* general::guard(Machine& machine, const Word* ip) {
    return run_restartable<call_guard>(machine, ip);
}

const Word* general::raise(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Exception exception{e.get(0), e.get(1), e.count() > 2 ? e.get(2) : Term::none()};
    const bool is_valid = is_exception_kind(exception.kind) &&
                          (!exception.trace.is_value() || is_stack_trace(exception.trace));
    return is_valid ? e.raise(exception) : e.fail("badarg"_atom);
}

const Word* general::no_clause(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    Exception exception{"error"_atom, "function_clause"_atom};
    exception.arguments = e.heap().list(std::span(machine.x(), e.site().function->arity));
    return e.raise(exception);
}

const Word* general::end_of_process(Machine& machine, const Word* ip) {
    if (!switches_at(machine, ip, {}))
        return exit_process(machine, {ExitCause::Kind::returned, "normal"_atom});
    // A parked process has a return address on top of its stack.
    ++machine.registers().fp;
    return suspend(machine, Slice::End::yielded, ip, 0);
}

}  // namespace joist
