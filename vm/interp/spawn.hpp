// Starting a process.
#pragma once

#include "vm/proc/host.hpp"

namespace joist {

// What starting a process costs its parent, by the time that it takes.
constexpr std::size_t spawn_reductions = 10;

// Makes a process that will call `entry` with copies of `arguments`, and leaves it to the caller to
// launch. Null at the process limit.
Process* prepare_process(Host& host, const Word* entry, std::span<const Term> arguments);

// Links a prepared process to the running one.
void link_child(Process& parent, Process& child);

}  // namespace joist
