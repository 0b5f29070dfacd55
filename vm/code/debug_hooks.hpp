// What a debugger attaches to the code of a VM. One thread sets these before any module is linked,
// and any thread may then read them. In an ordinary run both are null.
#pragma once

namespace joist {

class Instrumenter;    // loader/link/instrumenter.hpp
class ProcessWatcher;  // vm/interp/process_watcher.hpp

struct DebugHooks {
    Instrumenter* instrumenter = nullptr;
    ProcessWatcher* watcher = nullptr;
};

}  // namespace joist
