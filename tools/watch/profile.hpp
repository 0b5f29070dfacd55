// A finished CPU profile, with the names of its functions and files. It is a plain value, which any
// thread may use.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "tools/watch/stack_totals.hpp"
#include "vm/code/code_table.hpp"

namespace joist {

struct Profile {
    // A function of the program, a native, or a kind of work of the VM's own.
    struct Routine {
        std::string name;
        std::string file{};  // empty if there is none, or it is not known
        std::uint32_t first_line = 0;
    };
    struct Location {
        std::size_t routine;
        std::uint32_t line;  // zero if it is not known
    };
    struct Sample {
        std::vector<std::size_t> locations;  // the innermost first
        Duration time;
    };

    std::vector<Routine> routines;
    std::vector<Location> locations;
    std::vector<Sample> samples;
    std::chrono::system_clock::time_point start;
    Duration duration{};
    Duration period{};  // between two ticks, on average
};

// Files and first lines are those of the modules that are loaded now. It leaves the times of the
// run for the caller to set.
Profile name_samples(const StackTotals& totals, const CodeTable& code);

// The ten routines that took the most time themselves, as a table.
std::string profile_table(const Profile& profile);

}  // namespace joist
