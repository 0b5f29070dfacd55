// Raising and catching. Entering a `try` costs nothing: each Site names its handler, and an
// exception looks for one through the return addresses on the stack.
#include "vm/interp/execution.hpp"
#include "vm/interp/stack_trace.hpp"
#include "vm/interp/stubs.hpp"

namespace joist {
namespace {

bool is_live(const Site& site, const isa::Operand& operand) {
    const std::uint64_t* set = operand.kind == isa::Operand::Kind::x ? site.live : site.live_y();
    return (set[operand.value / 64] >> operand.value % 64 & 1) != 0;
}

ExitCause uncaught(Arena& arena, const Exception& exception) {
    if (exception.kind == "exit"_atom) {
        return {ExitCause::Kind::exit, exception.reason, exception.trace};
    }
    const bool thrown = exception.kind == "throw"_atom;
    return {ExitCause::Kind::error,
            thrown ? arena.tuple({"nocatch"_atom, exception.reason}) : exception.reason,
            exception.trace};
}

Term trace_for(Arena& arena, const Site* site, Term* fp, Term culprit, Term arguments) {
    const std::size_t depth = stack_trace_depth - (culprit.is_value() ? 1 : 0);
    const Term trace = make_stack_trace(arena, site, fp, depth);
    if (culprit.is_value()) return arena.cons(culprit, trace);
    if (arguments.is_value() && trace.is_cons()) trace.head().fields()[2] = arguments;
    return trace;
}

}  // namespace

const Word* Machine::throw_at(const Site* site, Exception exception, Term culprit) {
    FrameWalk walk(fp_);
    const Site* place = site;
    bool leaves_receive = place != nullptr && place->in_receive;
    while ((place == nullptr || place->handler == nullptr) && walk.pop()) {
        place = &walk.site();
        leaves_receive |= place->in_receive;
    }
    const Site* handler = place != nullptr ? place->handler : nullptr;

    if (!exception.trace.is_value()) {
        const bool is_wanted = handler == nullptr || is_live(*handler, handler->operands()[2]);
        exception.trace = is_wanted
                              ? trace_for(active_heap_, site, fp_, culprit, exception.arguments)
                              : Term::nil();
    }
    if (handler == nullptr) return exit(uncaught(active_heap_, exception));
    if (leaves_receive) general::abandon_receive(*this);
    fp_ = walk.fp();
    return catch_at(*handler, exception);
}

const Word* Machine::catch_at(const Site& handler, const Exception& exception) {
    const Execution caught(*this, handler);
    caught.set(0, exception.kind);
    caught.set(1, exception.reason);
    caught.set(2, exception.trace);
    take_reduction();
    return fcalls_ > 0 ? handler.next : safe_point(stubs::resume_caller(), pause(handler));
}

const Word* Machine::throw_from_native(const Site* site, const Native& native, Args args) {
    if (exception_.blames_caller || exception_.trace.is_value()) return throw_at(site, exception_);
    const Term shown = args != nullptr ? active_heap_.list(std::span(args, native.arity))
                                       : Term::from_size(native.arity);
    const auto atom = [this](std::string_view text) {
        const Term interned = atoms_->intern(text);
        return interned.is_value() ? interned : "undefined"_atom;
    };
    return throw_at(
        site, exception_,
        active_heap_.tuple({atom(native.module), atom(native.name), shown, Term::nil()}));
}

const Word* Machine::throw_undefined(const Site* site, Term module, Term name, std::size_t arity) {
    const Term arguments = active_heap_.list(std::span(x_).first(arity));
    return throw_at(site, {"error"_atom, "undef"_atom},
                    active_heap_.tuple({module, name, arguments, Term::nil()}));
}

}  // namespace joist
