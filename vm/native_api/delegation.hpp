// Natives whose work is done elsewhere. Being natives, they win over OTP's functions of the same
// names, and the rest of those modules can be used unchanged. For the thread that owns the context.
#pragma once

#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/term/identity.hpp"

namespace joist::natives {

// Calls the function of the same name in a built-in module, which is written in assembly.
template <Immediate module>
Result in_builtin_module(Context& context, Args args) {
    const Native& native = context.native();
    const Term name = context.atoms().intern(native.name);
    if (!name.is_value()) return context.checked(name);
    return context.invoke(
        make_external_fun(context.heap(), Term::from_bits(module.bits), name, native.arity),
        context.heap().list(std::span(args, native.arity)));
}

}  // namespace joist::natives
