// Natives whose work is done elsewhere. Being natives, they win over OTP's functions of the same
// names, and the rest of those modules can be used unchanged.
#pragma once

#include "vm/host/worker.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/native_api/repeatable.hpp"
#include "vm/store/shared_state.hpp"

namespace joist::natives {

// Calls the function of the same name in one of the stand-ins for OTP's kernel.
template <Immediate module>
Result in_stand_in(Context& context, Args args) {
    const Native& native = context.native();
    const Term name = context.atoms().intern(native.name);
    if (!name.is_value()) return context.checked(name);
    return context.invoke(
        make_external_fun(context.heap(), Term::from_bits(module.bits), name, native.arity),
        context.heap().list(std::span(args, native.arity)));
}

// Calls the body of the same name in SharedState::system_calls.
inline Result in_system(Context& context, Args args) {
    const auto& calls = context.worker().shared().system_calls;
    const auto found = calls.find(context.native().name);
    const AskingForMemory asking(context);
    return found != calls.end() ? found->second(context, args) : context.error("notsup"_atom);
}

}  // namespace joist::natives
