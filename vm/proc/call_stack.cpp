#include "vm/proc/call_stack.hpp"

#include "vm/code/code_table.hpp"
#include "vm/proc/stack.hpp"

namespace joist {
namespace {

// This keeps a sample of a deep recursion to about ten microseconds.
constexpr std::size_t most_frames_sampled = 4096;

bool is_in(const StackEntry& entry, const FunctionName& function) {
    return entry.name == function.name && entry.module == function.module &&
           entry.arity == function.arity;
}

}  // namespace

StackEntry StackEntry::of(const FunctionName& function) {
    return {.kind = Kind::function,
            .arity = function.arity,
            .module = function.module,
            .name = function.name};
}

StackEntry StackEntry::of(const CodeSite& site) {
    StackEntry entry = of(*site.function);
    entry.file = site.file;
    entry.line = site.line;
    return entry;
}

CallStack top_of_stack(const SampledWork& work) {
    CallStack stack;
    if (work.kind != StackEntry::Kind::function) stack.push_back({work.kind});
    const Native* native = work.native;
    if (work.site != nullptr && work.site->opcode == isa::Opcode::guard)
        native = address_in<Export>(work.site->operands()[1])->native;
    if (native != nullptr) stack.push_back({.kind = StackEntry::Kind::native, .native = native});
    if (work.site != nullptr) {
        stack.push_back(StackEntry::of(*work.site));
    } else if (work.resume != nullptr && !is_stub(work.resume)) {
        stack.push_back(StackEntry::of(*work.resume[-1].function));
    }
    return stack;
}

void add_callers(CallStack& stack, Term* fp) {
    FrameWalk walk(fp);
    for (std::size_t seen = 0; walk.pop(); ++seen) {
        if (seen == most_frames_sampled || stack.size() == most_call_stack_entries)
            return stack.push_back({StackEntry::Kind::omitted});
        if (stack.empty() || !is_in(stack.back(), *walk.site().function))
            stack.push_back(StackEntry::of(walk.site()));
    }
}

}  // namespace joist
