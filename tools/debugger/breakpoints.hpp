// The user's breakpoints. They name places by text, so they hold in every replay, and in a module
// that is loaded later. The main thread changes them at a pause, and a run reads them as it goes.
#pragma once

#include <string>
#include <vector>

#include "tools/debugger/places.hpp"

namespace joist::debugger {

struct Breakpoint {
    std::string text() const;

    std::uint32_t number;
    Place place;  // its owner is a file without folders for a line, and a module for a function
};

class Breakpoints {
public:
    // Throws CommandError if there is no code at the place.
    const Breakpoint& add(Place place, const FoundPlace& found);
    // Throws CommandError if there is none with that number.
    void remove(std::uint32_t number);
    void clear() { all_.clear(); }

    const std::vector<Breakpoint>& all() const { return all_; }
    // Null if the event is at none.
    const Breakpoint* at(const Event& event) const;

private:
    std::vector<Breakpoint> all_;
    std::uint32_t made_ = 0;
};

}  // namespace joist::debugger
