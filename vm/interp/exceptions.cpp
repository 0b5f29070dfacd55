#include "vm/interp/exceptions.hpp"

#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/exits.hpp"
#include "vm/interp/process_watcher.hpp"
#include "vm/interp/receive.hpp"
#include "vm/interp/restart.hpp"
#include "vm/interp/safe_points.hpp"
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

// The entry of a stack trace for a native that has raised. `cause` may be none().
Term native_entry(Arena& arena, Term module, Term name, Term arguments, Term cause) {
    Term location = Term::nil();
    if (const Term explainer = explainer_of(module); explainer.is_value()) {
        Term info = map::put(arena, map::empty(arena), "module"_atom, explainer);
        if (cause.is_value()) info = map::put(arena, info, "cause"_atom, cause);
        location = arena.list({arena.tuple({"error_info"_atom, info})});
    }
    return arena.tuple({module, name, arguments, location});
}

// The search down the stack for a handler.
struct Unwinding {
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

// Goes on at the handler that was found, or ends the process if there is none.
const Word* enter_handler(Machine& machine, const Unwinding& unwinding,
                          const Exception& exception) {
    if (unwinding.handler == nullptr)
        return exit_process(machine, uncaught(machine.active_heap(), exception));
    if (unwinding.leaves_receive) leave_receive(machine);
    machine.registers().fp = unwinding.walk.fp();
    const CodeSite& handler = *unwinding.handler;
    machine.slot(handler.operand_data[0]) = exception.kind;
    machine.slot(handler.operand_data[1]) = exception.reason;
    machine.slot(handler.operand_data[2]) = exception.trace;
    machine.take_reduction();
    if (machine.registers().fcalls > 0) return handler.next;
    return out_of_reductions(machine, stubs::resume_caller(), prepare_safe_point(machine, handler));
}

// Unwinds the rest of a very deep stack.
class UnwindJob final : public DirtyJob {
public:
    UnwindJob(const Unwinding& unwinding, const Exception& exception)
        : unwinding_(unwinding), exception_(exception) {}

    void run(Machine& /*machine*/) override { unwinding_.go(); }
    const Word* resume(Machine& machine) override {
        return enter_handler(machine, unwinding_, exception_);
    }

private:
    Unwinding unwinding_;
    Exception exception_;
};

}  // namespace

const Word* throw_at(Machine& machine, const CodeSite* site, Exception exception, Term culprit) {
    JOIST_ASSERT(is_exception_kind(exception.kind) && exception.reason.is_value());
    effort::last_chance();
    effort::end_restartable();
    if (!machine.has_host()) [[unlikely]] {
        throw_on_resume(machine, site, exception, culprit);
        return nullptr;
    }
    if (ProcessWatcher* watcher = machine.worker().code().debug_hooks().watcher) [[unlikely]]
        watcher->note_exception(machine, site, exception, culprit);
    Unwinding unwinding{FrameWalk(machine.fp()), site != nullptr ? site->handler : nullptr,
                        site != nullptr && site->in_receive};
    const bool is_unwound =
        unwinding.go(long_work) || (!machine.should_offload() && unwinding.go());
    const CodeSite* handler = unwinding.handler;

    if (!exception.trace.is_value()) {
        Arena& heap = machine.active_heap();
        const bool is_wanted = handler == nullptr || is_live(*handler, handler->operands()[2]);
        const std::size_t flag = machine.shared().backtrace_depth.load(std::memory_order_relaxed);
        const std::size_t depth = is_wanted ? std::max<std::size_t>(flag, 1) : 0;
        exception.trace = trace_for(heap, site, machine.fp(), depth, culprit, exception);
        // No function is left to name, so BEAM names the one that called the process's fun.
        if (depth != 0 && exception.trace.is_nil() && machine.process().was_started_on_fun) {
            exception.trace =
                heap.list({heap.tuple({"erlang"_atom, "apply"_atom, Term::small(2), Term::nil()})});
        }
    }
    if (is_unwound) [[likely]]
        return enter_handler(machine, unwinding, exception);
    machine.registers().fp = unwinding.walk.fp();
    return freeze_for(machine, std::make_unique<UnwindJob>(unwinding, exception));
}

const Word* throw_from_native(Machine& machine, const CodeSite* site, const Native& native,
                              Args args) {
    const Exception& exception = machine.native_outcome().exception;
    if (exception.blames_caller || exception.trace.is_value())
        return throw_at(machine, site, exception);
    Arena& heap = machine.active_heap();
    const Term shown = exception.arguments.is_value() ? exception.arguments
                       : args != nullptr              ? heap.list(std::span(args, native.arity))
                                                      : Term::from_size(native.arity);
    const Term entry = native_entry(heap, name_as_atom(machine, native.module),
                                    name_as_atom(machine, native.name), shown, exception.detail);
    // Such a native stands for a function that OTP has in Erlang.
    if (exception.reason == "function_clause"_atom) entry.fields()[3] = Term::nil();
    return throw_at(machine, site, exception, entry);
}

const Word* throw_in_name_of(Machine& machine, const CodeSite* site, Term name,
                             std::span<const Term> arguments, Term reason) {
    Arena& heap = machine.active_heap();
    return throw_at(machine, site, {"error"_atom, reason},
                    native_entry(heap, "erlang"_atom, name, heap.list(arguments), Term::none()));
}

Term name_as_atom(Machine& machine, std::string_view text) {
    const Term interned = machine.atoms().intern(text);
    return interned.is_value() ? interned : "undefined"_atom;
}

}  // namespace joist
