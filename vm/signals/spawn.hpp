// Starting a process.
#pragma once

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

// What starting a process costs its parent, by the time that it takes.
constexpr std::size_t spawn_reductions = 10;

// Makes a process that will call `entry` with copies of `arguments`, and leaves it to the caller to
// launch. Null at the process limit.
Process* prepare_process(Host& host, const Word* entry, std::span<const Term> arguments);

// Links a prepared process to the running one.
// As prepare_process(), for code that has changed nothing yet. It may throw CopyTooLong.
Process* prepare_child(Context& context, const Word* entry, std::span<const Term> arguments);

void link_child(Process& parent, Process& child);

}  // namespace joist
