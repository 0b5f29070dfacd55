#include "tools/reference/reference_pages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "asm/lower/instruction_form.hpp"
#include "tools/load/natives/natives.hpp"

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

constexpr const char* natives_head = R"(# Natives

<!-- Made by `joist reference natives` from the tables in vm/natives and tools/load/natives. -->

Natives are called like the functions of any module: `N = call erlang:length(List)`. Those with
Erlang's names have Erlang's results and error reasons, within what their row says; an item or an
option that a row leaves out raises `badarg`. `console` is Joist's own, and so are `http` and `load`,
which only [load tests](load-tests.md) have. `joist_internal` and `erts_internal` serve other modules, and are not for programs.

A **guard** native keeps the caller's X registers, and may have an `else` label. The result of a
**pure** one depends on its arguments alone. A **dirty** one moves to a
[dirty thread](scheduler.md#long-work) when it has much to do.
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

// A bar would end the cell, even inside code.
std::string cell(std::string_view text) {
    std::string escaped;
    for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
    return escaped;
}

}  // namespace

std::string instruction_reference() {
    std::string page = instructions_head;
    for (const isa::InstructionInfo& info : isa::instructions) {
        page +=
            fmt::format("| {} | `{}` | {} | {} |\n", static_cast<int>(info.opcode),
                        assembler::instruction_form(info), effects_of(info), cell(info.meaning));
    }
    return page;
}

std::string native_reference() {
    std::string page = natives_head;
    std::string_view module;
    std::vector<const Native*> natives = all_natives();
    natives.insert(natives.end(), load::all_natives().begin(), load::all_natives().end());
    std::ranges::stable_sort(natives, {}, &Native::module);
    for (const Native* native : natives) {
        if (std::exchange(module, native->module) != module) {
            page +=
                fmt::format("\n## {}\n\n| function | kind | meaning |\n|---|---|---|\n", module);
        }
        std::string kind = native->kind == NativeKind::guard  ? "guard"
                           : native->kind == NativeKind::pure ? "pure"
                                                              : "";
        if (native->work != nullptr) kind += kind.empty() ? "dirty" : ", dirty";
        page += fmt::format("| `{}/{}` | {} | {} |\n", native->name, native->arity, kind,
                            cell(native->summary));
    }
    return page;
}

}  // namespace joist
