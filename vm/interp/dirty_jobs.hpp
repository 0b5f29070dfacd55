// Sending the running process to a dirty thread with a DirtyJob, doing the job there, and taking
// the process back. The rules are in vm/proc/dirty_job.hpp. Each kind of job is defined beside the
// code that it stands in for.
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
const Word* leave_for(Machine& machine, std::unique_ptr<DirtyJob> job,
                      DirtyJobKind kind = DirtyJobKind::mid_instruction);

// On a dirty thread.
Slice run_dirty_job(Machine& machine, Process& process, Worker& worker);

// On a scheduler, as a slice begins, for a process that its job has left frozen.
const Word* thaw(Machine& machine);

}  // namespace joist
