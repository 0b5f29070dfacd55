// Where a thread was when a profile took a sample of it. A call stack points into no module and no
// process, so any thread may keep one for as long as the VM lasts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "vm/code/code.hpp"

namespace joist {

struct Native;

struct StackEntry {
    enum class Kind : std::uint8_t {
        function,
        native,
        // These are the VM's own work.
        collection,
        loading,
        exit,
        port_task,
        scheduler,
        // It stands for the outer calls of a stack that is too deep to keep.
        omitted,
        // It stands for a native or an instruction that had not returned when the profile ended.
        unfinished,
    };

    static StackEntry of(const FunctionName& function);
    static StackEntry of(const CodeSite& site);

    Kind kind;
    // These five are for a function. A line of zero means its start.
    std::uint32_t arity = 0;
    std::uint32_t file = 0;  // an index into Module::files
    std::uint32_t line = 0;
    Term module = Term::nil();
    Term name = Term::nil();
    const Native* native = nullptr;
};

// The innermost entry comes first.
using CallStack = std::vector<StackEntry>;

constexpr std::size_t most_call_stack_entries = 64;

// What a process is doing on top of the frames of its stack. Each part may be absent.
struct SampledWork {
    const CodeSite* site = nullptr;  // the instruction, if its frame has not been pushed
    const Native* native = nullptr;
    const Word* resume = nullptr;  // at a safe point, where the process will go on
    // Any other kind puts the VM's own work on top.
    StackEntry::Kind kind = StackEntry::Kind::function;
};

// The entries that lie on top of the frames.
CallStack top_of_stack(const SampledWork& work);

// Adds the calls that have led to the frame at `fp`. A function that has called itself directly is
// listed once, at its innermost line.
void add_callers(CallStack& stack, Term* fp);

}  // namespace joist
