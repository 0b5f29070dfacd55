// The memory of the operating system's process, for a VM that has that process to itself. Any
// thread may use it.
#pragma once

#include <cstddef>

namespace joist {

class SystemMemory {
public:
    // What is resident and has no file behind it, or zero if that cannot be told.
    virtual std::size_t resident_bytes() = 0;
    // Has the allocator give its free pages back to the system.
    virtual void trim() = 0;
    // The VM has used much memory, and has just been at work, so some of it may be free now.
    virtual void note_activity() = 0;

protected:
    ~SystemMemory() = default;
};

}  // namespace joist
