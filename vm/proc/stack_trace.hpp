// Stack traces: lists of {Module, Function, Arity, [{file, File}, {line, Line}]}, innermost first.
#pragma once

#include "vm/code/code.hpp"

namespace joist {

class Process;

constexpr std::size_t stack_trace_depth = 8;
// As far as system_flag(backtrace_depth, _) goes.
constexpr std::size_t max_stack_trace_depth = 64;

// `site` is the instruction that the frame at `fp` is running, or null to start at its caller.
// Direct recursion from one place gives one entry.
Term make_stack_trace(Arena& arena, const CodeSite* site, Term* fp,
                      std::size_t depth = stack_trace_depth);

// The function that a parked process is in, or null if it has only a native left to finish.
const FunctionName* current_function(const Process& process);

// Whether a term has the shape of a stack trace.
bool is_stack_trace(Term term);

}  // namespace joist
