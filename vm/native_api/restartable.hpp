// How a native with effects says that it may be abandoned and begun again on a dirty thread: see
// vm/term/effort.hpp. Its body takes a RestartableContext, and the table of natives has
// `restartable<body>`. For the thread that runs the process.
#pragma once

#include "vm/native_api/context.hpp"

namespace joist {

using RestartableBody = Result (*)(RestartableContext& context, Args args);

template <RestartableBody body>
Result restartable(Context& context, Args args) {
    const effort::Restartable scope(&context);
    const Result result = body(context, args);
    if (result.is_value()) effort::last_chance();
    return result;
}

}  // namespace joist
