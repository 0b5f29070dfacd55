// Sending the running process to a dirty thread with a DirtyJob, doing the job there, and taking
// the process back. The rules are in vm/proc/dirty_job.hpp. Each kind of job is defined beside the
// code whose work it does.
#pragma once

#include <memory>

#include "vm/interp/machine.hpp"
#include "vm/proc/dirty_job.hpp"

namespace joist {

// A dirty thread has no slices, so work there gets in effect any number of reductions.
constexpr Reductions unlimited_reductions = Reductions{1} << 50;

constexpr bool is_collection(DirtyJobKind kind) {
    return kind == DirtyJobKind::collect_young || kind == DirtyJobKind::collect_all;
}

inline bool is_frozen(const Process& process) {
    const ProcessExtension* extension = process.extension_if_any();
    return extension != nullptr && extension->pending.job != nullptr;
}

// On a scheduler: freezes the process and ends its slice.
const Word* freeze_for(Machine& machine, std::unique_ptr<DirtyJob> job,
                       DirtyJobKind kind = DirtyJobKind::mid_instruction);

// On a dirty thread: does the job of a frozen process, by rules 2 and 3.
Slice run_dirty_job(Machine& machine, Process& process, Worker& worker);

// Runs on a scheduler as a slice begins, if the job has left its process frozen. Gives the
// operation at which the process goes on, or null if its slice is over.
const Word* resume_frozen(Machine& machine);

}  // namespace joist
