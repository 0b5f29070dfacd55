// Raising and catching. Entering a `try` costs nothing: each CodeSite names its handler, and an
// exception looks for one through the return addresses on the stack.
#include "vm/interp/execution.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist {
namespace {

bool is_live(const CodeSite& site, const isa::Operand& operand) {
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

Term trace_for(Arena& arena, const CodeSite* site, Term* fp, std::size_t depth, Term culprit,
               const Exception& exception) {
    if (depth == 0) return Term::nil();
    if (culprit.is_value())
        return arena.cons(culprit, make_stack_trace(arena, site, fp, depth - 1));
    const Term trace = make_stack_trace(arena, site, fp, depth);
    if (trace.is_nil()) return trace;
    const std::span<Term> top = trace.head().fields();
    if (exception.arguments.is_value()) top[2] = exception.arguments;
    if (exception.detail.is_value()) {
        ListBuilder location(arena);
        for (Term rest = top[3]; rest.is_cons(); rest = rest.tail()) location.add(rest.head());
        location.add(arena.tuple({"error_info"_atom, exception.detail}));
        top[3] = location.finish();
    }
    return trace;
}

// The module of OTP that can put into words why a native of this module failed.
Term explainer_of(Term module) {
    const auto is_among = [module](std::initializer_list<Term> names) {
        return std::ranges::count(names, module) != 0;
    };
    if (is_among({"erlang"_atom, "atomics"_atom, "counters"_atom, "persistent_term"_atom})) {
        return "erl_erts_errors"_atom;
    }
    if (is_among(
            {"binary"_atom, "ets"_atom, "lists"_atom, "maps"_atom, "math"_atom, "unicode"_atom})) {
        return "erl_stdlib_errors"_atom;
    }
    return module == "os"_atom ? "erl_kernel_errors"_atom : Term::none();
}

}  // namespace

struct Machine::Unwinding {
    FrameWalk walk;
    const CodeSite* handler;
    bool leaves_receive;

    // Says whether it has come to a handler, or to the bottom of the stack.
    bool go(std::size_t most_frames = SIZE_MAX) {
        for (; handler == nullptr; --most_frames) {
            if (most_frames == 0) return false;
            if (!walk.pop()) break;
            handler = walk.site().handler;
            leaves_receive |= walk.site().in_receive;
        }
        return true;
    }
};

const Word* Machine::throw_at(const CodeSite* site, Exception exception, Term culprit) {
    effort::commit();
    if (host_ == nullptr) [[unlikely]] {  // on an restart
        process_->pending().restart->back = [=](Machine& machine) {
            return machine.throw_at(site, exception, culprit);
        };
        return nullptr;
    }
    Unwinding unwinding{FrameWalk(fp_), site != nullptr ? site->handler : nullptr,
                        site != nullptr && site->in_receive};
    const bool is_unwound = unwinding.go(long_work) || (!minds_long_work() && unwinding.go());
    const CodeSite* handler = unwinding.handler;

    if (!exception.trace.is_value()) {
        const bool is_wanted = handler == nullptr || is_live(*handler, handler->operands()[2]);
        const std::size_t flag = host_->shared().backtrace_depth.load(std::memory_order_relaxed);
        const std::size_t depth = is_wanted ? std::max<std::size_t>(flag, 1) : 0;
        exception.trace = trace_for(active_heap_, site, fp_, depth, culprit, exception);
        // No function is left to name, so BEAM names the one that called the process's fun.
        if (depth != 0 && exception.trace.is_nil() && process_->was_started_on_fun) {
            exception.trace = active_heap_.list(
                {active_heap_.tuple({"erlang"_atom, "apply"_atom, Term::small(2), Term::nil()})});
        }
    }
    if (is_unwound) [[likely]]
        return land(unwinding, exception);
    fp_ = unwinding.walk.fp();
    new_restart().aside = [unwinding, exception](Machine&, DirtyRestart& restart) mutable {
        unwinding.go();
        restart.back = [=](Machine& machine) { return machine.land(unwinding, exception); };
    };
    return freeze(Slice::End::dirty);
}

const Word* Machine::land(const Unwinding& unwinding, const Exception& exception) {
    if (unwinding.handler == nullptr) return exit(uncaught(active_heap_, exception));
    if (unwinding.leaves_receive) general::abandon_receive(*this);
    fp_ = unwinding.walk.fp();
    return catch_at(*unwinding.handler, exception);
}

const Word* Machine::catch_at(const CodeSite& handler, const Exception& exception) {
    const Execution caught(*this, handler);
    caught.set(0, exception.kind);
    caught.set(1, exception.reason);
    caught.set(2, exception.trace);
    take_reduction();
    return fcalls_ > 0 ? handler.next : safe_point(stubs::resume_caller(), pause(handler));
}

Term Machine::name_atom(std::string_view text) {
    const Term interned = atoms_->intern(text);
    return interned.is_value() ? interned : "undefined"_atom;
}

Term Machine::native_entry(Term module, Term name, Term arguments, Term cause) {
    Term location = Term::nil();
    if (const Term explainer = explainer_of(module); explainer.is_value()) {
        Term info = map::put(active_heap_, map::empty(active_heap_), "module"_atom, explainer);
        if (cause.is_value()) info = map::put(active_heap_, info, "cause"_atom, cause);
        location = active_heap_.list({active_heap_.tuple({"error_info"_atom, info})});
    }
    return active_heap_.tuple({module, name, arguments, location});
}

const Word* Machine::throw_from_native(const CodeSite* site, const Native& native, Args args) {
    if (exception_.blames_caller || exception_.trace.is_value()) return throw_at(site, exception_);
    const Term shown = exception_.arguments.is_value() ? exception_.arguments
                       : args != nullptr ? active_heap_.list(std::span(args, native.arity))
                                         : Term::from_size(native.arity);
    const Term entry =
        native_entry(name_atom(native.module), name_atom(native.name), shown, exception_.detail);
    // Such a native stands for a function that OTP has in Erlang.
    if (exception_.reason == "function_clause"_atom) entry.fields()[3] = Term::nil();
    return throw_at(site, exception_, entry);
}

const Word* Machine::throw_in_name_of(const CodeSite& site, Term name,
                                      std::span<const Term> arguments, Term reason) {
    return throw_at(&site, {"error"_atom, reason},
                    native_entry("erlang"_atom, name, active_heap_.list(arguments), Term::none()));
}

}  // namespace joist
