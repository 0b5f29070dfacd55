// A superinstruction, and where the lists of them are. See ops/handler.hpp.
#pragma once

#include <vector>

#include "vm/interp/ops/bitstrings.hpp"
#include "vm/interp/ops/branches.hpp"
#include "vm/interp/ops/calls.hpp"
#include "vm/interp/ops/floats.hpp"
#include "vm/interp/ops/guards.hpp"
#include "vm/interp/ops/maps.hpp"
#include "vm/interp/ops/messages.hpp"
#include "vm/interp/ops/structures.hpp"

// Most superinstructions are left out of a debug build, since they take long to compile and are
// made in the same way as the rest.
#ifdef NDEBUG
#define JOIST_EVERY_FUSION
#endif

namespace joist {

struct Fusion {
    static constexpr std::size_t longest_run = 6;

    Handler whole;
    std::array<Handler, longest_run> parts;  // then nulls
};

template <class... Run>
constexpr Fusion fusion{execute<Run...>, {handler_of<Run>()...}};

// families.cpp: the idioms of calls and loops, in every combination.
std::vector<Fusion> fusions_by_family();
// counted.cpp: the runs that real programs spend their time in.
std::span<const Fusion> fusions_by_count();

}  // namespace joist
