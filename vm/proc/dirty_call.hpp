// A call that may take any length of time, such as a read from a pipe. A dirty thread makes it on a
// copy of the arguments, and never sees the caller, which meanwhile waits as if for a message. The
// caller therefore handles its signals as usual: it can be asked, suspended and killed.
//
// 1. The caller fills the call in, and gives it to Host::begin_dirty_call(). From then until the
//    caller accepts the signal of rule 3, it touches nothing here but `is_cancelled`.
// 2. A dirty thread reads `arguments`, and leaves the outcome in `prepared_signal`.
// 3. The scheduler that began the call takes `prepared_signal`, and delivers it to the caller.
// 4. The caller puts that signal back in `prepared_signal`, where it stays for as long as the
//    caller is suspended.
// 5. A caller that ends before rule 4 sets `is_cancelled`. The call is then skipped if it has not
//    begun, and otherwise runs to its end, with `resource` kept open. Its outcome is dropped.
// 6. Neither the arguments nor the outcome point to a module's literals, so purged code is freed
//    without regard to calls.
//
// The locks of the dirty queues, and then the caller's inbox, publish each step to the next.
#pragma once

#include <atomic>
#include <memory>

#include "vm/code/code.hpp"
#include "vm/heap/stored_term.hpp"
#include "vm/proc/call_stack.hpp"
#include "vm/proc/registers.hpp"
#include "vm/proc/signal.hpp"
#include "vm/term/identity.hpp"

namespace joist {

class Context;
struct Native;
class Result;

enum class DirtyThreadKind : std::uint8_t { cpu, io };

struct DirtyCall {
    Pid caller = Pid::nobody();
    DirtyThreadKind kind = DirtyThreadKind::io;
    const FunctionName* calling_function = nullptr;  // for the trace
    CallStack stack;                                 // for a profile, and otherwise empty
    // With no native, the call loads the module that `arguments` is, and its outcome is [].
    const Native* native = nullptr;
    StoredTerm arguments;
    std::shared_ptr<void> resource;  // the caller's, on loan

    Signal* prepared_signal = nullptr;
    // A NativeBody. If there is one, the outcome is not a value but a tuple of arguments for it.
    Result (*next_body)(Context&, const Term*) = nullptr;
    std::size_t refused_bytes = 0;  // not zero if the caller must be killed for asking so much
    Reductions used = 0;

    std::atomic<bool> is_cancelled = false;
};

}  // namespace joist
