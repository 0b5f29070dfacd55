// Calling a native, and acting on the way in which it ends. For the thread that runs the process.
// `site` is the calling instruction while its frame has not been pushed, and null afterwards.
#pragma once

#include <span>

#include "vm/interp/calls.hpp"
#include "vm/interp/restart.hpp"
#include "vm/interp/stubs.hpp"

namespace joist {

// While a native has yielded, X0 is its next body, X1 is the native, and its state follows.
constexpr std::size_t first_state_register = 2;

// A native without effects may always be restarted. Any other says where it may: see restartable().
[[gnu::always_inline]] inline effort::AbandonPolicy* abandon_policy_for(Machine& machine,
                                                                        const Native& native) {
    return native.kind != NativeKind::effect ? &machine : nullptr;
}

// For a native that has a WorkEstimate: calls it here, or has it go to a dirty thread.
Result run_unless_long(Machine& machine, const Native& native);

// For a result that is not a value.
const Word* finish_native(Machine& machine, const CodeSite* site, const Native& native,
                          Result result, Args args);

[[gnu::always_inline]] inline const Word* end_native(Machine& machine, const CodeSite* site,
                                                     const Native& native, Result result,
                                                     Args args) {
    if (!result.is_value()) [[unlikely]]
        return finish_native(machine, site, native, result, args);
    machine.x()[0] = result.value();
    return site != nullptr ? site->next : stubs::return_value();
}

// On a scheduler. `args` lie among the X registers.
inline const Word* run_native(Machine& machine, const CodeSite* site, const Native& native,
                              NativeBody body, Args args) {
    machine.slice().site = site;
    machine.set_native(native);
    machine.sampler().begin_work(site);
    return run_or_restart(
        machine,
        [&machine, &native, site, body, args]() __attribute__((always_inline)) {
            Result result = Term::nil();
            {
                const effort::Restartable scope(abandon_policy_for(machine, native));
                result = native.work != nullptr && args == machine.x()
                             ? run_unless_long(machine, native)
                             : body(machine, args);
                if (result.is_value()) effort::last_chance();
            }
            machine.sampler().end_work(site, &native);
            return end_native(machine, site, native, result, args);
        },
        [&machine, &native, site, body, args]() __attribute__((always_inline)) {
            return NativeCall{site, &native, body, args - machine.x()};
        });
}

// On a dirty thread: calls a body of Context::native().
Result run_body(Machine& machine, NativeBody body, Args args);

// On a dirty thread, with what `body` gave for `args`: runs each body that it offloads to. Raising
// needs a scheduler, so a native that raises is made to resume and raise there.
Result finish_on_dirty_thread(Machine& machine, Result result, NativeBody body,
                              std::span<const Term> args);

}  // namespace joist
