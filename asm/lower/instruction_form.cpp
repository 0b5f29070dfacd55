#include "asm/lower/instruction_form.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

namespace joist::assembler {
namespace {

std::string_view operand_name(isa::Role role) {
    using enum isa::Role;
    switch (role) {
    case destination: return "D";
    case source: return "S";
    case exchanged: return "R";
    case constant: return "C";
    case label: return "@L";
    case optional_else: return " [else @L]";
    case required_else: return " else @L";
    case number: return "N";
    case type_test: return "TEST";
    case segment: return "LAYOUT";
    case function: return "f/N";
    case import: return "m:f/N";
    }
    return {};
}

}  // namespace

std::string instruction_form(const isa::InstructionInfo& info) {
    std::vector<std::string_view> results;
    std::vector<std::string_view> operands;
    std::string_view otherwise;
    for (std::size_t i = 0; i < info.operands.size() + info.repeated.size(); ++i) {
        const isa::Role role = info.role(i);
        if (role == isa::Role::optional_else || role == isa::Role::required_else) {
            otherwise = operand_name(role);
        } else {
            (role == isa::Role::destination ? results : operands).push_back(operand_name(role));
        }
    }
    if (!info.repeated.empty()) operands.emplace_back("...");
    return fmt::format("{}{}{}{}{}{}", fmt::join(results, ", "), results.empty() ? "" : " = ",
                       info.name, operands.empty() ? "" : " ", fmt::join(operands, ", "),
                       otherwise);
}

}  // namespace joist::assembler
