// Ending a process that asks for more memory than the whole VM may have. Slower growth is the
// scheduler's to find: see MemoryGuard.
#include "vm/interp/machine.hpp"
#include "vm/proc/holdings.hpp"

namespace joist {

// The total has parts that nobody is killed for, so only a process's own holdings can decide it.
void Machine::afford(std::size_t bytes) {
    if (is_handling_signals_ || process_->inbox.is_closed()) return;
    const MemoryUse use = worker_->memory_use();
    if (use.bytes + bytes <= use.limit) return;
    const std::size_t own =
        bytes + held_in_terms(*process_).bytes() + held_in_signals(*process_).bytes() +
        active_heap_.young_words() * sizeof(Term) + share_of(active_heap_.handle_chains()[0]);
    if (own > use.limit) throw Overdraft{own};
}

const Word* Machine::perish(Overdraft overdraft) {
    host_->report_overdraft(*process_, overdraft.bytes);
    return exit_at_once({ExitCause::Kind::signal, "killed"_atom});
}

Slice Machine::send_back_to_perish(Overdraft overdraft) {
    new_errand().back = [overdraft](Machine& machine) { return machine.perish(overdraft); };
    freeze(Slice::End::yielded);
    return {end_, 0};
}

}  // namespace joist
