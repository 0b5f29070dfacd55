// Large requests for memory, which are put to the MemoryBudget before they are met. Slower growth
// is the scheduler's to find: see MemoryGuard.
//
// A request that would pass the limit is abandoned if its code can begin again (effort.hpp). On a
// dirty thread the process then collects its own garbage, tries again, and if need be waits while
// the guard makes room. A DirtyCall simply blocks meanwhile. A request that cannot wait, or has
// waited, may go up to the ceiling. Past that the process is killed.
#include "vm/interp/machine.hpp"
#include "vm/proc/memory_usage.hpp"

namespace joist {

bool Machine::reserve_memory(std::size_t bytes, MemoryBudget::Purpose purpose) {
    has_claimed_memory_ = true;
    // The budget allocates too, and must not be asked about that.
    const effort::Unwatched unwatched;
    return worker_->memory_budget().reserve(process_->pid, bytes, purpose);
}

bool Machine::has_room_to_copy(std::size_t bytes) {
    return reserve_memory(bytes, MemoryBudget::Purpose::collection);
}

void Machine::request_memory(std::size_t bytes) {
    if (is_handling_signals_ || process_->inbox.is_closed()) return;
    const std::size_t limit = worker_->memory_budget().limit();
    const bool may_repeat = effort::watcher != nullptr && (host_ != nullptr || may_wait_for_room_);
    asked_bytes_ += bytes;
    if (bytes <= limit && (may_repeat || may_block_for_room_)) {
        if (reserve_memory(bytes, MemoryBudget::Purpose::patient_request)) return;
        if (may_repeat) throw effort::TooLong{};
        const effort::Unwatched unwatched;
        worker_->memory_budget().await_room(process_->pid, bytes);
    }
    if (reserve_memory(bytes, MemoryBudget::Purpose::final_request)) return;
    const std::size_t own = (host_ != nullptr ? bytes : asked_bytes_) +
                            held_in_terms(*process_).bytes() + held_in_signals(*process_).bytes() +
                            active_heap_.young_words() * sizeof(Term) +
                            share_of(active_heap_.handle_chains()[0]);
    // A process this small is not why memory is short, and the guard will find the one that is.
    if (own > limit / 16) throw OutOfMemory{own};
}

bool Machine::run_with_room(const std::function<void()>& work,
                            const std::function<void(Machine&)>& collect_own) {
    MemoryBudget& budget = worker_->memory_budget();
    const MemoryBudget::Wait wait = budget.poll_wait(process_->pid);
    if (wait == MemoryBudget::Wait::pending) return false;
    const auto attempt = [&] {
        asked_bytes_ = 0;
        may_wait_for_room_ = wait == MemoryBudget::Wait::none;
        bool is_done = true;
        try {
            work();
        } catch (const effort::TooLong&) {
            worker_->copier().forget();
            is_done = false;
        }
        may_wait_for_room_ = false;
        return is_done;
    };
    if (attempt()) return true;
    if (collect_own && may_collect()) {
        collect_own(*this);
        if (attempt()) return true;
        // What that attempt left on the heap would be counted beside what it wants.
        collect_own(*this);
    }
    worker_->memory_budget().begin_wait(process_->pid, asked_bytes_);
    return false;
}

// Only the arguments of a native are live, beside the frame of its caller.
void Machine::collect_in_native(const CodeSite* site, std::size_t arity) {
    Term* const own_frame = fp_;
    if (site != nullptr && !isa::info(site->opcode).has(isa::ends_flow)) push_frame(*site);
    collect(Generations::all, arity);
    fp_ = own_frame;
}

void Machine::collect_in_instruction(const CodeSite& site) {
    collecting_in_ = &site;
    collect(Generations::all, 0);
    collecting_in_ = nullptr;
}

void Machine::collect_parked(Process& process, Host& host) {
    const ProcessExtension* extension = process.extension_if_any();
    if (extension != nullptr &&
        (extension->pending.unfinished != nullptr || extension->pending.restart != nullptr))
        return;
    // Messages that a receive has passed over would be copied to the heap, and take more memory.
    for (const Signal* at = process.mailbox.oldest(); at != nullptr; at = at->following()) {
        if (at->place == Signal::Place::passed) return;
    }
    host_ = &host;
    attach(process, host);
    // Nothing may end the process here, and request_memory() leaves one that is handling signals
    // alone.
    is_handling_signals_ = true;
    collect(Generations::all, process.saved_x);
    is_handling_signals_ = false;
    active_heap_.discard_unused_pages();
    park(Slice::End::yielded, process.resume_at, process.saved_x);
    // A DirtyCall claims memory in its caller's name, and that is settled when it returns.
    if (std::exchange(has_claimed_memory_, false) && !process.is_in_dirty_call)
        host.memory_budget().settle(process.pid);
}

const Word* Machine::kill_for_memory(OutOfMemory refusal) {
    worker_->copier().forget();
    host_->processes().report_memory_kill(*process_, refusal.bytes, Blame::request);
    return exit_at_once({ExitCause::Kind::signal, "killed"_atom});
}

Slice Machine::send_back_to_be_killed(OutOfMemory refusal) {
    may_wait_for_room_ = false;
    collecting_in_ = nullptr;
    new_restart().back = [refusal](Machine& machine) { return machine.kill_for_memory(refusal); };
    freeze(Slice::End::yielded);
    return {end_, 0};
}

}  // namespace joist
