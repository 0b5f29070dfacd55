// Works out which of the machine's registers holds each named one, at each instruction that is left
// after allocation. Only a debugger asks for that.
#pragma once

#include <string>
#include <vector>

#include "asm/allocate/live_ranges.hpp"

namespace joist::assembler {

struct NamedRegister {
    std::string name;
    isa::Operand home;
};

struct RegisterNames {
    // The parameters that are plain names, as the function is entered.
    std::vector<NamedRegister> parameters;
    // By instruction, as it is about to run. A home that the verifier does not find live there may
    // hold anything.
    std::vector<std::vector<NamedRegister>> instructions;
};

class RegisterNamer {
public:
    // The function has been through find_live_ranges(), and has lost no instruction since.
    explicit RegisterNamer(IrFunction& ir);

    // For the finished function, whose ranges have their homes.
    RegisterNames names(const IrFunction& ir, const std::vector<LiveRange>& ranges) const;

private:
    std::vector<bool> is_target_;  // by Origin::position
    // The range of each parameter, with the X register that it arrives in.
    std::vector<std::pair<std::size_t, isa::Operand>> parameters_;
};

}  // namespace joist::assembler
