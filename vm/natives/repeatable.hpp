// Marks a native with effects as one that can begin again on a dirty thread: see effort.hpp. It
// must not use Context::host(), and must commit before its first change.
#pragma once

#include "vm/natives/context.hpp"

namespace joist::natives {

template <NativeBody body>
Result repeatable(Context& context, Args args) {
    const effort::Repeatable scope(&context);
    return body(context, args);
}

}  // namespace joist::natives
