// For natives that read what a script gave them with code that throws Refusal.
#pragma once

#include "tools/load/http/request.hpp"
#include "vm/native_api/context.hpp"

namespace joist::load {

template <NativeBody body>
Result refusing(Context& context, Args args) {
    try {
        return body(context, args);
    } catch (const Refusal& refusal) {
        return context.error(refusal.what, refusal.culprit);
    }
}

}  // namespace joist::load
