// Links the functions of a module one at a time, each when it is first called. The loader
// implements this, and the interpreter calls it. Any thread that is running a process may use it.
//
// 1. Until a function is linked, its entry is a LinkStub. A stub is laid out as a function is, so
//    it can be called, a process can be parked at it, and an export or a Lambda can point to it.
// 2. The stub's handler calls link(). That puts the new code in the place of the stub wherever the
//    stub is pointed to: in the Function, in its export, in its Lambda, and in each local call.
//    Each is one atomic store, which callers read with an acquiring load. Later calls therefore
//    cost what they would in a module that was linked whole.
// 3. A stub lasts as long as its module, so a thread that has read an old entry is still right.
// 4. Linking takes no reductions, and in a simulation never ends a slice. A run is thus the same
//    whatever has been linked before it.
#pragma once

#include <cstdint>

#include "vm/code/code.hpp"

namespace joist {

struct LinkStub {
    Word name;      // as before any entry
    Word handler;   // InterpreterStubs::unlinked_function. This word is the entry.
    Word function;  // points to the Function
};

inline const Function& function_of_stub(const Word* entry) {
    return static_cast<const Function&>(*entry[1].function);
}

class DeferredCode {
public:
    // Whether the caller can spare a millisecond or more.
    enum class Patience : bool { brief, unlimited };
    enum class Outcome : std::uint8_t {
        linked,    // now or before
        unsound,   // it cannot be read, or has failed verification; that has been reported
        too_long,  // nothing was done, since it needs more patience
    };

    virtual ~DeferredCode() = default;

    virtual Outcome link(const Function& function, Patience patience) = 0;
};

}  // namespace joist
