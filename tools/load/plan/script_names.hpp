// The names that a script can give to its steps, checks and the like, as its code shows them. A
// threshold or a flag for any other name is a mistake that can be told before the run. For one
// thread.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/load/settings/threshold.hpp"
#include "vm/term/term.hpp"

namespace joist::load {

class ScriptCode;

struct Names {
    bool allows(const std::string& name) const { return is_open || known.contains(name); }
    // Such as "; did you mean login?", or else empty.
    std::string suggestion_for(const std::string& name) const;

    std::set<std::string> known{};
    std::set<std::string> certain{};  // those of them in the modules that are given or called
    bool is_open = false;             // some name is made during the run, so there can be any
};

struct ScriptNames {
    // Throws std::runtime_error if the threshold can have no samples.
    void check(const Threshold& threshold) const;

    Names steps{};
    Names checks{};
    Names counters{};
    Names timers{};
    Names params{};
    Names feeders{};
    Names assets{};
    // Each function that the script calls in a module of natives which has no such function.
    std::vector<std::string> missing_natives{};
};

// A native names a thing with its parameter `Step`, `Check`, `Counter` and so on. `entries` are the
// names of the functions that the test calls.
ScriptNames find_names(const ScriptCode& code, const std::set<std::string_view>& entries);

}  // namespace joist::load
