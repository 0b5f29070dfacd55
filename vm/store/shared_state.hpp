// What the processes of a VM share besides code and names. Any scheduler may use it, once the one
// thread that sets it up has done so.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "vm/ets/catalogue.hpp"
#include "vm/regex/regex.hpp"
#include "vm/store/persistent_terms.hpp"
#include "vm/store/system_monitor.hpp"
#include "vm/term/node.hpp"
#include "vm/term/resource_directory.hpp"

namespace joist {

class Context;
class Result;

struct SharedState {
    using NativeBody = Result (*)(Context& context, const Term* args);

    Node node = default_node;  // first, since the terms in the others may point to it
    RetiredLiterals retired_literals;
    PersistentTerms persistent_terms{retired_literals};
    std::shared_ptr<ResourceDirectory> resources = std::make_shared<ResourceDirectory>();
    ets::Catalogue tables;
    SystemMonitor system_monitor;
    RegexCache regexes;
    // How often living processes have turned scheduler_wall_time on, and not off again.
    std::atomic<std::size_t> wall_time_requests = 0;

    // The VM's own copy, which its child programs get.
    std::mutex environment_mutex;
    std::map<std::string, std::string> environment;
    std::atomic<std::size_t> added_environment_bytes = 0;  // about what the program has added
    std::vector<std::string> arguments;
    std::int64_t os_pid = 0;
    std::array<unsigned, 3> os_version{};
    // Every native that calls the operating system goes through this. In a real VM it calls `body`;
    // a simulation may refuse the call or do something else. While it is null they raise `notsup`.
    Result (*run_system_call)(Context& context, const Term* args, NativeBody body) = nullptr;
    // The body of os:set_signal/2, from whoever watches the OS process's signals, or else null.
    NativeBody set_os_signal = nullptr;
    // In a simulation: ends the run, since the program has asked for something that is not
    // simulated.
    std::function<void(std::string_view what)> refuse;
    // In a simulation: gives the bits that stand in for the system's random ones.
    std::function<std::uint64_t()> draw;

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
