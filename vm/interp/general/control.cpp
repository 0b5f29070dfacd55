// Safe points, calls and raising.
#include "vm/interp/execution.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/proc/stack_trace.hpp"

namespace joist {
namespace {

const Word* call_guard(Machine& machine, const Word* ip) {
    constexpr std::size_t first_argument = 3;
    const Execution e(machine, ip);
    const Native& native =
        *address_in<Export>(e.operand(1))->native.load(std::memory_order_relaxed);
    std::array<Term, max_guard_arity> arguments{};
    for (std::size_t i = first_argument; i < e.count(); ++i) {
        arguments[i - first_argument] = e.get(i);
    }
    const Result result = native.body(machine, arguments.data());
    if (result.is_value()) return e.give(result.value());
    if (const Word* otherwise = e.else_label()) return otherwise;
    return machine.throw_from_native(&e.site(), native, arguments.data());
}

}  // namespace

const Word* general::enter(Machine& machine, const Word* ip) { return machine.enter(ip); }

const Word* general::before_return(Machine& machine, const Word* /*ip*/) {
    return machine.safe_point(stubs::resume_caller(), 1);
}

const Word* general::loop(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return machine.safe_point(stubs::resume_caller(), machine.pause(e.site()));
}

const Word* general::reserve_frame(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    if (machine.reserve_stack(e.number(0))) return e.next();
    return machine.throw_at(nullptr, {"error"_atom, "system_limit"_atom});
}

const Word* general::call_fun(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return machine.call_fun(&e.site(), e.get(0), e.number(1));
}

const Word* general::call_named(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return machine.call_named(&e.site(), e.get(0), e.get(1), e.number(2));
}

const Word* general::guard(Machine& machine, const Word* ip) {
    return repeatably<call_guard>(machine, ip);
}

const Word* general::raise(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Exception exception{e.get(0), e.get(1), e.count() > 2 ? e.get(2) : Term::none()};
    const bool is_valid = is_exception_kind(exception.kind) &&
                          (!exception.trace.is_value() || is_stack_trace(exception.trace));
    return is_valid ? machine.throw_at(&e.site(), exception) : e.fail("badarg"_atom);
}

const Word* general::no_clause(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    Exception exception{"error"_atom, "function_clause"_atom};
    exception.arguments = e.heap().list(std::span(machine.x(), e.site().function->arity));
    return machine.throw_at(&e.site(), exception);
}

}  // namespace joist
