// Lets a debugger put operations of its own into a function as it is linked. Any thread may link,
// but only the one that links a function calls its probe.
//
// A function that has a probe allocates and counts reductions exactly as it would without one. Its
// moves are not rearranged, so that each register is where the image says between two instructions.
#pragma once

#include "loader/plan/link_plan.hpp"

namespace joist {

// Like the linker itself, it is taken through the function twice: see Emitter.
class FunctionProbe {
public:
    // What it emits here is run by each call, and by no jump.
    virtual void at_entry(Emitter& out) = 0;
    // What it emits here is run on every path to that instruction.
    virtual void before(Emitter& out, std::size_t index) = 0;
    // The CodeSites that are written next have the live registers of that instruction.
    virtual void note_sites(const Emitter& out, std::size_t live_at) = 0;

protected:
    ~FunctionProbe() = default;
};

class Instrumenter {
public:
    // The last three arguments last only while the function is being linked.
    virtual FunctionProbe& probe(const Function& function, const Image::Function& source,
                                 const FunctionFacts& facts, const LinkPlan& plan) = 0;

protected:
    ~Instrumenter() = default;
};

}  // namespace joist
