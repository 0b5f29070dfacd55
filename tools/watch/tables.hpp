// A Snapshot as text. Every line ends in a newline, and holds no control character. Any thread may
// use these.
#pragma once

#include <span>
#include <string>

#include "sched/runtime.hpp"
#include "sched/watching/snapshot.hpp"

namespace joist {

// `module:name/arity`
std::string function_text(const FunctionName& function);

std::string process_table(std::span<const ProcessRow> rows);

// What SIGUSR1 prints.
std::string process_report(Runtime& runtime);

// What --stats prints, once the schedulers have stopped.
std::string statistics_report(Runtime& runtime);

}  // namespace joist
