// A time as {MegaSeconds, Seconds, MicroSeconds}. For the thread that owns the arena.
#pragma once

#include <cstdint>

#include "vm/term/arena.hpp"

namespace joist::natives {

inline Term make_timestamp(Arena& arena, std::int64_t micros) {
    constexpr std::int64_t base = 1'000'000;
    return arena.tuple({Term::small(micros / base / base), Term::small(micros / base % base),
                        Term::small(micros % base)});
}

}  // namespace joist::natives
