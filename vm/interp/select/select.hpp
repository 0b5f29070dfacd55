// Chooses the operations for an instruction, by its opcode and the kinds of its operands.
#pragma once

#include "vm/interp/select/emitter.hpp"

namespace joist {

// Every label must lead forwards or to a loop, except those of `wait` and `wait_for`, which are
// safe points themselves. `pass` leaves its jump to the caller.
void select_instruction(Emitter& out, const LinkedInstruction& in);

// Before an instruction that is an operation on shared state, a place where a simulation may switch
// to another process; before any other, nothing.
void select_switch_point(Emitter& out, const LinkedInstruction& in);

// A jump backwards. The live registers are those at the target, which is the first operand.
void select_loop(Emitter& out, const LinkedInstruction& in);

// Makes room for as many Y slots as the first operand says.
void select_frame_reservation(Emitter& out, const LinkedInstruction& in);

}  // namespace joist
