// Moving an instruction or a native to a dirty thread, once it has proved long: see DirtyRestart.
#include "vm/interp/execution.hpp"
#include "vm/signals/rpc.hpp"
#include "vm/signals/termination.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {

// A signal cannot be handled twice.
bool Machine::minds_long_work() {
    if (host_ == nullptr || is_handling_signals_) return false;
    if (host_->has_other_work()) return true;
    // The work stays here, and a sweep can begin only once the slice is over.
    if (host_->shared().retired_literals.wants_sweep()) charge(steps_left());
    return false;
}

const Word* Machine::freeze(Slice::End end) {
    Process& process = *process_;
    DirtyRestart& restart = *process.pending().restart;
    worker_->copier().forget();
    std::ranges::copy(x_, restart.x.begin());
    active_heap_.detach();
    process.stack.freeze(stack_depth());
    process.saved_x = 0;
    reply_ = Term::none();
    process.dirty_job = DirtyJob::restart;
    if (process.state() != ProcessState::exiting) process.set_state(ProcessState::dirty);
    end_ = end;
    return nullptr;
}

DirtyRestart& Machine::new_restart() {
    std::unique_ptr<DirtyRestart>& restart = process_->pending().restart;
    restart = std::make_unique<DirtyRestart>();
    return *restart;
}

const Word* Machine::repeat_aside(SlowPath form, const Word* ip) {
    DirtyRestart& restart = new_restart();
    restart.aside = [=](Machine& dirty, DirtyRestart& own) {
        const effort::Repeatable repeatable(&dirty);
        if (const Word* next = form(dirty, ip)) own.back = [next](Machine&) { return next; };
    };
    if (const CodeSite* site = &Execution(*this, ip).site(); site->opcode == isa::Opcode::bits)
        restart.collect = [site](Machine& dirty) { dirty.collect_in_instruction(*site); };
    return freeze(Slice::End::dirty);
}

const Word* Machine::repeat_aside(const NativeCall& call) {
    new_restart().aside = [call](Machine& dirty, DirtyRestart& restart) {
        dirty.native_ = call.native;
        const Result result = dirty.run_watched(call.body, dirty.x() + call.first_argument);
        restart.back = [call, result, exception = dirty.exception_, body = dirty.resume_body_,
                        passed = dirty.passed_](Machine& machine) {
            machine.exception_ = exception;
            machine.resume_body_ = body;
            machine.passed_ = passed;
            return machine.end_native(call.site, *call.native, result,
                                      machine.x() + call.first_argument);
        };
    };
    // A native that has resumed has a state of some unknown length in place of its arguments.
    if (call.first_argument == 0) {
        process_->pending().restart->collect = [call](Machine& dirty) {
            dirty.collect_in_native(call.site, call.native->arity);
        };
    }
    return freeze(Slice::End::dirty);
}

const Word* Machine::pack_aside(CopyTooLong wanted, std::function<const Word*(Machine&)> again) {
    DirtyRestart& restart = new_restart();
    restart.aside = [wanted](Machine& dirty, DirtyRestart& own) {
        Worker& worker = dirty.worker();
        const effort::Repeatable repeatable(&dirty);
        own.prepared_signal =
            Signal::create_measured(worker.blocks(), worker.copier(), wanted.kind, wanted.term);
    };
    restart.back = std::move(again);
    return freeze(Slice::End::dirty);
}

const Word* Machine::pack_aside(CopyTooLong wanted, const NativeCall& call) {
    return pack_aside(wanted, [call](Machine& machine) {
        return machine.run_native(call.site, *call.native, call.body,
                                  machine.x() + call.first_argument);
    });
}

const Word* Machine::exit_after_dirty_work(const ExitCause& cause) {
    discard_stack();
    process_->set_state(ProcessState::exiting);
    DirtyRestart& restart = new_restart();
    restart.aside = [cause](Machine& dirty, DirtyRestart&) { prepare_to_end(dirty, cause); };
    restart.back = [cause](Machine& machine) { return machine.exit_at_once(cause); };
    return freeze(Slice::End::dirty);
}

// The oldest is answered as a slice begins; elsewhere, the charge brings that about. The others go
// back to the inbox in order, behind any that another scheduler has sent meanwhile.
void Machine::put_off(std::span<const Term> queries) {
    const bool is_due = process_->rpc_cooldown == RpcCooldown::none;
    if (is_due && is_resuming_ && !is_told_to_exit()) {
        long_query_ = queries.front();
        queries = queries.subspan(1);
    } else if (is_due) {
        charge(options_.slice_reductions * steps_per_reduction);
    }
    for (const Term query : queries) LongRpcRequest(query).put_back(*this);
}

// As a slice begins. Afterwards all is as if the signals had just been handled.
const Word* Machine::answer_aside() {
    const Uncharged uncharged(*this);
    const LongRpcRequest query(std::exchange(long_query_, Term::none()));
    is_handling_signals_ = true;
    const Term begun = query.begin(*this);
    is_handling_signals_ = is_resuming_ = false;
    DirtyRestart& restart = new_restart();
    restart.leaves_garbage = false;
    restart.aside = [query, begun](Machine& dirty, DirtyRestart& own) {
        const Uncharged uncharged_there(dirty);
        dirty.is_handling_signals_ = true;
        own.prepared_signal = query.finish(dirty, begun);
        dirty.is_handling_signals_ = false;
    };
    restart.back = [query, reply = reply_, saved_x = process_->saved_x,
                    last_job = process_->dirty_job](Machine& machine) {
        machine.host().deliver(query.asker(), std::exchange(machine.prepared_signal, nullptr));
        machine.process_->set_state(ProcessState::woken);
        machine.reply_ = reply;
        machine.banked_ = machine.options_.slice_reductions;
        machine.process_->rpc_cooldown = RpcCooldown::first;
        machine.process_->saved_x = saved_x;
        machine.process_->dirty_job = last_job;
        return machine.go_on();
    };
    return freeze(Slice::End::dirty);
}

Slice Machine::run_restart() {
    DirtyRestart& restart = *process_->pending().restart;
    x_ = restart.x;
    fcalls_ = options_.slice_reductions;
    const bool is_done = run_with_room([&] { restart.aside(*this, restart); }, restart.collect);
    process_->reductions += used_in_slice();
    freeze(is_done ? Slice::End::yielded : Slice::End::dirty);
    return {end_, used_in_slice()};
}

// The slice ends at the next safe point, so that a process that goes from one restart to the next
// still handles its signals.
const Word* Machine::thaw() {
    const std::unique_ptr<DirtyRestart> restart = std::move(process_->pending().restart);
    process_->dirty_job = DirtyJob::none;
    if (process_->state() == ProcessState::dirty) process_->set_state(ProcessState::running);
    x_ = restart->x;
    fcalls_ = 0;
    if (restart->leaves_garbage) active_heap_.want_collection();
    prepared_signal = restart->prepared_signal;
    const Word* next = restart->back(*this);
    Signal::destroy_chain(std::exchange(prepared_signal, nullptr), worker_->blocks());
    return next;
}

}  // namespace joist
