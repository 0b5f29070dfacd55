#include "vm/interp/slice.hpp"

#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/exits.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/signals/rpc.hpp"

namespace joist {
namespace {

// Parks the process where it was. A reply that has come is kept as the value that the native which
// awaits it will give.
[[gnu::noinline]] const Word* stay_parked(Machine& machine) {
    const Process& process = machine.process();
    const Uncharged uncharged(machine);
    const Term reply = machine.signals().take_reply();
    if (!reply.is_value()) {
        return suspend(machine,
                       process.is_left_waiting() ? Slice::End::waiting : Slice::End::yielded,
                       process.resume_at, process.saved_x);
    }
    machine.x()[0] = reply;
    return suspend(machine, Slice::End::yielded, stubs::return_value(), 1);
}

[[gnu::noinline, gnu::cold]] const Word* exit_at_heap_limit(Machine& machine) {
    return exit_process(machine, {ExitCause::Kind::error, "system_limit"_atom,
                                  make_stack_trace(machine.active_heap(), nullptr, machine.fp())});
}

[[gnu::always_inline]] inline const Word* start_running(Machine& machine, Process& process) {
    if (process.heap.old_words() > Heap::max_live_words) [[unlikely]]
        return exit_at_heap_limit(machine);
    if (machine.slice().is_for_signals_only || process.is_suspended() || process.is_left_waiting())
        [[unlikely]]
        return stay_parked(machine);
    process.is_waiting = false;
    process.set_state(ProcessState::running);
    return process.resume_at;
}

[[gnu::noinline]] const Word* resume_with_signals(Machine& machine, const Inbox::Batch& batch) {
    SignalIntake& signals = machine.signals();
    signals.handle_before_resuming(batch);
    return signals.has_long_request() ? signals.answer_on_dirty_thread()
                                      : continue_after_signals(machine);
}

// Nearly always the process has only messages, if anything, and comes from no dirty thread. Each
// other case is out of line.
template <bool is_back_from_dirty_thread>
[[gnu::always_inline]] inline const Word* resume_parked(Machine& machine, Process& process) {
    process.set_state(ProcessState::woken);
    machine.slice().site = nullptr;
    if (!machine.slice().is_continuation && process.inbox.has_signals()) {
        const Inbox::Batch batch = process.inbox.take_all();
        if (!batch.only_messages) [[unlikely]]
            return resume_with_signals(machine, Inbox::Batch(batch));
        SignalIntake::add_messages(process, batch);
    }
    return is_back_from_dirty_thread ? continue_after_signals(machine)
                                     : start_running(machine, process);
}

[[gnu::noinline]] const Word* resume_after_dirty_work(Machine& machine, Process& process) {
    if (process.dirty_job == DirtyJobKind::mid_instruction) return resume_frozen(machine);
    const bool was_cut_short =
        process.rpc_cooldown == RpcCooldown::first && is_collection(process.dirty_job);
    process.rpc_cooldown = was_cut_short ? RpcCooldown::second : RpcCooldown::none;
    return resume_parked<true>(machine, process);
}

[[gnu::always_inline]] inline void run_code(Machine& machine, Process& process) {
    const bool has_been_away =
        process.dirty_job != DirtyJobKind::none || process.rpc_cooldown != RpcCooldown::none;
    const Word* ip = has_been_away ? resume_after_dirty_work(machine, process)
                                   : resume_parked<false>(machine, process);
    Registers& registers = machine.registers();
    registers.heap_top = machine.active_heap().top();
    registers.heap_limit = machine.active_heap().limit();
    for (; ip != nullptr; ip = std::exchange(machine.slice().next_operation, nullptr)) {
        ip->handler(ip, registers.x[0].bits(), registers.fp, registers.heap_top, registers.fcalls,
                    &machine);
    }
}

[[gnu::noinline, gnu::cold]] void run_code_under_test(Machine& machine, Process& process) {
    std::optional<effort::EveryChance> every_chance;
    if (machine.options().abandon_always) every_chance.emplace();
    if (machine.options().collect_always && process.dirty_job != DirtyJobKind::mid_instruction)
        machine.request_safe_point();
    run_code(machine, process);
}

[[gnu::noinline]] void run_code_watched(Machine& machine, Process& process) {
    Sampler& sampler = machine.sampler();
    if (sampler.is_on()) sampler.begin_slice();
    if (machine.options().collect_always || machine.options().abandon_always) [[unlikely]] {
        run_code_under_test(machine, process);
    } else {
        run_code(machine, process);
    }
    if (sampler.is_on()) sampler.end_slice();
}

}  // namespace

Slice run_slice(Machine& machine, Process& process, Host& host) {
    machine.attach_on_scheduler(process, host);
    effort::attempt(
        [&]() __attribute__((always_inline)) {
            if (!machine.has_plain_slices()) [[unlikely]]
                return run_code_watched(machine, process);
            run_code(machine, process);
        },
        // Code that can be restarted has been by now: see restart.hpp.
        [&machine](const effort::Abandoned& why) { kill_for_memory(machine, why); });
    JOIST_ASSERT(!effort::is_restartable() && !effort::is_committed());
    if (machine.memory().take_claim()) [[unlikely]]
        host.memory_budget().settle(process.pid);
    const Reductions used = machine.used_reductions();
    process.reductions += used;
    return {machine.slice().end, used};
}

const Word* continue_after_signals(Machine& machine) {
    Process& process = machine.process();
    if (machine.signals().is_told_to_exit()) return exit_as_told(machine, nullptr);
    if (is_collection(process.dirty_job) && machine.collector().is_past_max_heap_size())
        [[unlikely]]
        return exit_killed(machine);
    // This mark stays, so that a module which could not be loaded is not sought again at once.
    if (process.dirty_job != DirtyJobKind::load_module) process.dirty_job = DirtyJobKind::none;
    return start_running(machine, process);
}

}  // namespace joist
