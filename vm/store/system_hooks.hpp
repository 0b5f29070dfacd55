// How natives reach the operating system, or the simulation that takes its place. One thread sets
// these before the VM starts, and any thread may then call them.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "vm/term/term.hpp"

namespace joist {

class Context;
class Result;

struct SystemHooks {
    using NativeBody = Result (*)(Context& context, const Term* args);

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
};

}  // namespace joist
