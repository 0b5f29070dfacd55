// The seed of a run for which the user gave none. Any thread may use this.
#pragma once

#include <cstdint>
#include <random>

namespace joist {

// A number below `end`, which is kept small so that the seed is easy to type in again.
inline std::uint64_t random_seed(std::uint64_t end) { return std::random_device()() % end; }

}  // namespace joist
