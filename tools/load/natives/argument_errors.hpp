// Wraps the body of a native, so that an ArgumentError that it throws becomes an error in the
// calling process. It runs on the native's own thread.
#pragma once

#include "tools/load/http/request.hpp"
#include "vm/native_api/context.hpp"

namespace joist::load {

template <NativeBody body>
Result with_argument_errors(Context& context, Args args) {
    try {
        return body(context, args);
    } catch (const ArgumentError& error) {
        return context.error(error.what, error.culprit);
    }
}

}  // namespace joist::load
