// Checks that the mailbox instructions come in an order that makes a receive.
#pragma once

#include "loader/verifier.hpp"
#include "loader/verify/control_flow.hpp"
#include "loader/verify/error_list.hpp"

namespace joist::verification {

// Also fills `in_receive` in the facts of each instruction.
void check_receives(const Image::Function& function, const FlowGraph& graph, FunctionFacts& facts,
                    ErrorList& report);

}  // namespace joist::verification
