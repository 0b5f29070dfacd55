#include "vm/interp/interpreter.hpp"

#include "vm/interp/dirty_calls.hpp"
#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/interp/slice.hpp"

namespace joist {

Interpreter::Interpreter(InterpreterOptions options)
    : machine_(std::make_unique<Machine>(options)) {}

Interpreter::~Interpreter() = default;

Slice Interpreter::run_slice(Process& process, Host& host) {
    return joist::run_slice(*machine_, process, host);
}

Slice Interpreter::handle_signals(Process& process, Host& host) {
    SliceState& state = machine_->slice();
    state.is_continuation = false;
    state.is_for_signals_only = true;
    const Slice slice = run_slice(process, host);
    state.is_for_signals_only = false;
    return slice;
}

void Interpreter::set_next_slice(SliceOptions plan) {
    machine_->budget().grant(plan.reductions);
    machine_->slice().is_continuation = plan.is_continuation;
}

Slice Interpreter::run_dirty_job(Process& process, Worker& worker) {
    return joist::run_dirty_job(*machine_, process, worker);
}

void Interpreter::run_dirty_call(DirtyCall& call, Worker& worker) {
    Sampler& sampler = machine_->sampler();
    if (sampler.is_on()) sampler.profile().begin_timing(call.stack);
    joist::run_dirty_call(*machine_, call, worker);
    if (sampler.is_on()) sampler.profile().end_timing();
}

void Interpreter::collect_parked(Process& process, Host& host) {
    joist::collect_parked(*machine_, process, host);
}

ThreadProfile& Interpreter::enrol(Profiler& profiler, bool is_scheduler) {
    return machine_->enrol(profiler, is_scheduler);
}

void Interpreter::note_work_done(StackEntry::Kind kind) {
    if (machine_->sampler().wants_attention()) machine_->sampler().settle(kind);
}

}  // namespace joist
