#include "tools/reference/reference_pages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "asm/lower/instruction_form.hpp"
#include "tools/reference/table_cell.hpp"

namespace joist {
namespace {

constexpr const char* instructions_head = R"(# Instructions

<!-- Made by `joist reference instructions` from vm/isa/instructions.hpp. -->

These are what a `.jbc` file holds, and what `joist dis` prints. Each can be written directly, though
most programs use the forms in [assembly.md](assembly.md) that expand to them.

| operand | is |
|---|---|
| `D` | a register, written only if the instruction goes on to the next one |
| `S` | a register or a constant |
| `R` | a register, read and written |
| `C` | a constant |
| `N` | a number from 0 |
| `@L` | a label in the same function |
| `else @L` | where to go on failure; in brackets, it may be left out, and failure then raises |
| `TEST`, `LAYOUT` | a type test, such as `is_atom`; the layout of a bit segment |
| `f/N`, `m:f/N` | a function of this module; of another, or a native |

An instruction that **calls** takes its arguments from X0 upwards, and leaves its result in X0 and no
other X register set. Y slots last until the function returns. Besides the instructions marked
**reduction**, every jump backwards costs one. One that **ends** never goes on to the next.

| opcode | form | effects | meaning |
|---|---|---|---|
)";

std::string effects_of(const isa::InstructionInfo& info) {
    constexpr auto names = std::to_array<std::pair<isa::Effect, std::string_view>>({
        {isa::calls, "calls"},
        {isa::allocates, "allocates"},
        {isa::raises, "raises"},
        {isa::reduction, "reduction"},
        {isa::ends_flow, "ends"},
    });
    std::vector<std::string_view> effects;
    for (const auto& [effect, name] : names) {
        if (info.has(effect)) effects.push_back(name);
    }
    return fmt::format("{}", fmt::join(effects, ", "));
}

}  // namespace

std::string instruction_reference() {
    std::string page = instructions_head;
    for (const isa::InstructionInfo& info : isa::instructions) {
        page += fmt::format("| {} | `{}` | {} | {} |\n", static_cast<int>(info.opcode),
                            assembler::instruction_form(info), effects_of(info),
                            table_cell(info.meaning));
    }
    return page;
}

}  // namespace joist
