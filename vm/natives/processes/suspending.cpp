// Suspending and resuming processes.
#include "vm/native_api/admit_copy.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/signals/rpc.hpp"
#include "vm/signals/suspension.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

Result suspend(Context& context, Args args) {
    Term notice = "reply"_atom;
    bool only_once = false;
    const bool has_options = each_of(args[1], [&](Term option) {
        if (option == "unless_suspending"_atom) return only_once = true;
        const bool has_tag = option.is_tuple(2) && option[0] == "asynchronous"_atom;
        notice = has_tag ? context.heap().tuple({option[1]}) : Term::nil();
        return has_tag || option == "asynchronous"_atom;
    });
    Process& self = context.process();
    if (!has_options) return context.badarg("badopt"_atom);
    if (!args[0].is_pid() || args[0] == self.pid.term()) return context.badarg();
    const Pid other(args[0]);
    const auto tell_self = [&](Term state) {
        if (notice.is_tuple())
            signal_to(context.host(), self.pid, SignalKind::message,
                      context.heap().tuple({notice[0], state}));
    };
    if (only_once && self.suspensions().suspending.contains(other) &&
        context.host().processes().has_process(other)) {
        tell_self("suspended"_atom);
        return "false"_atom;
    }
    if (suspend_other(context, other, notice))
        return notice.is_atom() ? await_answer(context, other) : "true"_atom;
    tell_self("exited"_atom);
    return notice.is_tuple() ? Result("true"_atom) : context.badarg();
}

Result resume(Context& context, Args args) {
    return args[0].is_pid() && resume_other(context, Pid(args[0])) ? Result("true"_atom)
                                                                   : context.badarg();
}

using enum NativeKind;
constexpr auto suspending_natives = std::to_array<Native>({
    {"erlang:suspend_process(Pid) -> Boolean", effect, with_default<suspend, Term::nil()>,
     "Suspends a process until the caller has resumed it as many times, or has ended. Returns "
     "`false` if the process ends first."},
    {"erlang:suspend_process(Pid, Options) -> Boolean", effect, copying<suspend, 1>,
     "Suspends a process. With `asynchronous` or `{asynchronous, Tag}` the caller does not wait, "
     "and with `unless_suspending` it returns `false` if the caller has suspended it already."},
    {"erlang:resume_process(Pid) -> true", effect, resume,
     "Undoes one of the caller's `suspend_process` calls on `Pid`."},
});

}  // namespace

NativeGroup groups::suspending() { return {"Controlling processes", suspending_natives}; }

}  // namespace joist::natives
