// Why a process ended. Its terms are on that process's heap.
#pragma once

#include "vm/term/term.hpp"

namespace joist {

struct ExitCause {
    enum class Kind : std::uint8_t { returned, error, exit, signal };

    Kind kind;
    Term reason;               // without the stack trace
    Term trace = Term::nil();  // where the process was
};

}  // namespace joist
