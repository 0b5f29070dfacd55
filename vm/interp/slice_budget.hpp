// Counts the reductions of one slice or dirty job. Only the thread that runs it touches this.
//
// Running code looks only at FCALLS. To make it stop at its next safe point, as a full nursery
// must, FCALLS is set to zero and what it held is *banked* here until then.
#pragma once

#include <utility>

#include "vm/proc/registers.hpp"

namespace joist {

class SliceBudget {
public:
    explicit SliceBudget(Reductions granted) : granted_(granted) {}

    // How many reductions each slice gets from now on.
    void grant(Reductions reductions) { granted_ = reductions; }
    Reductions granted() const { return granted_; }

    void begin(Registers& registers) {
        registers.fcalls = granted_;
        registers.withheld = 0;
        banked_ = 0;
    }
    void bank(Registers& registers) {
        banked_ += std::exchange(registers.fcalls, 0) + std::exchange(registers.withheld, 0);
    }
    void unbank(Registers& registers) { registers.fcalls += std::exchange(banked_, 0); }

    Reductions used(const Registers& registers) const {
        return granted_ - registers.reductions_left() - banked_;
    }

private:
    Reductions granted_;
    Reductions banked_ = 0;
};

}  // namespace joist
