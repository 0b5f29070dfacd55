// What the processes of a VM share besides code and names. Any scheduler may use it, once the one
// thread that sets it up has done so.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "vm/ets/catalogue.hpp"
#include "vm/regex/regex.hpp"
#include "vm/store/os_process.hpp"
#include "vm/store/persistent_terms.hpp"
#include "vm/store/system_hooks.hpp"
#include "vm/store/system_monitor.hpp"
#include "vm/term/node.hpp"
#include "vm/term/resource_directory.hpp"

namespace joist {

struct SharedState {
    Node node = default_node;  // first, since the terms in the others may point to it
    RetiredLiterals retired_literals;
    PersistentTerms persistent_terms{retired_literals};
    std::shared_ptr<ResourceDirectory> resources = std::make_shared<ResourceDirectory>();
    ets::Catalogue tables;
    SystemMonitor system_monitor;
    RegexCache regexes;
    // How often living processes have turned scheduler_wall_time on, and not off again.
    std::atomic<std::size_t> wall_time_requests = 0;

    OsProcess os;
    SystemHooks hooks;

    std::chrono::steady_clock::time_point started;
    // Erlang's system time is the monotonic time plus this, so it never jumps.
    std::chrono::nanoseconds time_offset{};
    std::atomic<std::int64_t> last_unique_integer = 0;
    std::atomic<std::int64_t> last_now = 0;  // of erlang:now/0, in microseconds
    // What statistics/1 last gave for each item that also tells the change since then.
    std::atomic<std::int64_t> last_wall_clock = 0;
    std::atomic<std::int64_t> last_runtime = 0;
    std::atomic<std::int64_t> last_reductions = 0;
    std::atomic<std::size_t> backtrace_depth = 8;
};

}  // namespace joist
