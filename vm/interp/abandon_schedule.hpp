// For --abandon-always: which chances to abandon work are taken. A chance is any place where
// restartable code says how long it will be, however short that is: see vm/term/effort.hpp. Each
// thread has its own schedule.
//
// A scheduler takes the first chance that an instruction or a native offers. The dirty thread that
// restarts it then takes the second, restarts it again and takes the third, and so on.
#pragma once

#include <cstddef>

namespace joist {

class AbandonSchedule {
public:
    // A trip to a dirty thread takes a thousand times as long as most instructions. So after this
    // many, ever more chances are left out, or a test with a long loop would never end.
    static constexpr std::size_t trips_at_every_chance = 4096;
    // A dirty thread takes no chance later than this one.
    static constexpr std::size_t latest_chance = 64;

    // Has the chance with that number taken next, counting from 1.
    void take_chance(std::size_t number) { chances_left_ = number; }

    // Counts a chance, and says whether it is taken.
    bool meet_chance() {
        if (--chances_left_ != 0) return false;
        chances_left_ = ++taken_ < trips_at_every_chance ? 1 : 1 + taken_ - trips_at_every_chance;
        return true;
    }

private:
    std::size_t chances_left_ = 1;
    std::size_t taken_ = 0;
};

}  // namespace joist
