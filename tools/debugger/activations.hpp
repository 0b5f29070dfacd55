// An activation is one call of a function that has not returned. This follows those of every
// process, from the stop points that it reaches. It is for one thread at a time, as they are.
//
// A register is used again as soon as its value has no more readers, and the collector then frees
// that value. Keeping it alive would change the run, so it is kept as text instead.
#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "tools/debugger/stop_points.hpp"

namespace joist::debugger {

// What a named register held as the call began a line.
struct KeptValue {
    std::string text() const;

    const std::string* name = nullptr;
    std::uint32_t line = 0;
    Term immediate = Term::none();  // it needs no copy, and is printed only if it is asked for
    std::string printed{};
};

struct Activation {
    std::size_t depth;  // the words of stack below its frame
    const ProbedFunction* function;
    const StopPoint* latest = nullptr;  // null until it has come to a line
    std::vector<KeptValue> kept{};
};

class Activations {
public:
    enum class Arrival : std::uint8_t { same_line, new_line, first_line };

    explicit Activations(bool keeps_values) : keeps_values_(keeps_values) {}

    Arrival arrive(Pid pid, std::size_t depth, const StopPoint& point,
                   const RegisterFile& registers);
    void forget(Pid pid);

    // Null if it is not known.
    const Activation* find(Pid pid, std::size_t depth, const ProbedFunction& function) const;

private:
    Activation& activation_for(Pid pid, std::size_t depth, const StopPoint& point);
    static void keep_expiring(Activation& activation, const StopPoint& point, FunctionNames& names,
                              const RegisterFile& registers);

    const bool keeps_values_;
    std::unordered_map<std::uint64_t, std::vector<Activation>> stacks_;  // by the pid's bits
};

}  // namespace joist::debugger
