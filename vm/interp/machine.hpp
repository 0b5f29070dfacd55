// What one thread needs to run a process: the registers, the process's heap and stack while it is
// attached, and one part for each job that keeps state. Only that thread touches it.
//
// The Machine itself does little. What is done with it is in functions that take one, with a header
// for each job: slice.hpp, safe_points.hpp, calls.hpp, native_calls.hpp, exceptions.hpp, exits.hpp,
// restart.hpp, dirty_jobs.hpp and dirty_calls.hpp. Those that return `const Word*` give the
// operation to go on with, or null once the slice is over. Handlers see only the Registers, the
// general forms of instructions an Execution, and natives a Context.
#pragma once

#include "vm/heap/active_heap.hpp"
#include "vm/interp/abandon_schedule.hpp"
#include "vm/interp/export_cache.hpp"
#include "vm/interp/interpreter.hpp"
#include "vm/interp/memory_requests.hpp"
#include "vm/interp/process_collector.hpp"
#include "vm/interp/sampler.hpp"
#include "vm/interp/signal_intake.hpp"
#include "vm/interp/slice_budget.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

// What a handler calls when it meets anything but its usual case.
using SlowPath = const Word* (*)(Machine& machine, const Word* ip);

// How the present slice began, where it has got to, and how it ended.
struct SliceState {
    bool is_continuation = false;  // see SliceOptions
    bool is_for_signals_only = false;
    Slice::End end = Slice::End::yielded;
    // For stack traces: the instruction that is calling a native or handling signals, if its frame
    // has not been pushed.
    const CodeSite* site = nullptr;
    // In a build whose handlers cannot jump to each other, each returns and leaves its successor
    // here.
    const Word* next_operation = nullptr;
};

class Machine final : public Context {
public:
    explicit Machine(InterpreterOptions options);

    const InterpreterOptions& options() const { return options_; }
    // Unlike those of Context, these two may be used on behalf of restartable code.
    Process& process() { return *process_; }
    Worker& worker() { return *worker_; }
    Registers& registers() { return registers_; }
    Term* x() { return registers_.x.data(); }
    Term* fp() const { return registers_.fp; }
    ActiveHeap& active_heap() { return active_heap_; }
    SliceState& slice() { return slice_; }
    SliceBudget& budget() { return budget_; }
    SignalIntake& signals() { return signals_; }
    ProcessCollector& collector() { return collector_; }
    MemoryRequests& memory() { return memory_; }
    AbandonSchedule& abandon_schedule() { return abandon_schedule_; }
    NativeOutcome& native_outcome() { return outcome_; }
    Sampler& sampler() { return sampler_; }

    // Has the calling thread take part in a profile.
    ThreadProfile& enrol(Profiler& profiler, bool is_scheduler) {
        has_plain_slices_ = false;
        return sampler_.enrol(profiler, is_scheduler);
    }
    // False in a profile, and under the options that test the VM.
    bool has_plain_slices() const { return has_plain_slices_; }

    // Loads a parked or frozen process into the registers, and begins the count of reductions.
    void attach(Process& process, Worker& worker) {
        JOIST_ASSERT(!effort::is_restartable() && !effort::is_committed());
        JOIST_ASSERT(prepared_signal == nullptr && signals_.is_idle());
        process_ = &process;
        worker_ = &worker;
        atoms_ = &worker.atoms();
        budget_.begin(registers_);
        active_heap_.attach(process.heap, worker.blocks());
        process.stack.unpark(worker.blocks());
        registers_.stack_limit = process.stack.limit();
        registers_.fp = process.parked_fp();
        copy_words(registers_.fp, process.saved_x, x());
    }
    void attach_on_scheduler(Process& process, Host& host) {
        host_ = &host;
        attach(process, host);
    }
    const Word* end_slice(Slice::End end) {
        slice_.end = end;
        return nullptr;
    }

    void take_reduction() { --registers_.fcalls; }
    Reductions used_reductions() const { return budget_.used(registers_); }
    void set_native(const Native& native) { native_ = &native; }
    // Host::has_other_work(), which restartable code may ask too.
    bool has_other_work() { return host_->has_other_work(); }
    // The X or Y register that an operand names.
    Term& slot(const isa::Operand& place) {
        JOIST_ASSERT(place.is_register());
        return (place.kind == isa::Operand::Kind::x ? x() : fp())[place.value];
    }

    // Pushes the return address of the instruction at `site`, as a call does.
    void push_frame(const CodeSite& site) {
        registers_.fp += site.next[-1].frame.slots() + 1;
        registers_.fp[-1] = FrameWalk::return_address(site.next);
    }
    // Makes room for a frame of that many slots. Gives false at the limit on the size of a stack.
    bool reserve_stack(std::size_t slots);

    // The rest implements Context.
    bool should_offload() override;
    void request_memory(std::size_t bytes) override { memory_.request(bytes); }
    bool abandons_for_test() override;
    std::unique_ptr<Unfinished>& unfinished() override { return process_->pending().unfinished; }
    void request_safe_point() override { budget_.bank(registers_); }
    void request_full_collection() override;
    Reductions reductions() override { return process_->reductions + used_reductions(); }
    Reductions slice_reductions() const override { return budget_.granted(); }
    Term current_stack_trace(std::size_t depth) override;
    bool is_within(const Module& module) override;
    std::size_t stack_words() const override {
        return static_cast<std::size_t>(registers_.fp - process_->stack.base());
    }
    void discard_stack() override { registers_.fp = process_->stack.base() + 1; }
    const Export* find_export(Term module, Term name, std::size_t arity) override;
    const Lambda* intern_lambda(const LambdaName& name) override;

private:
    bool survives_signals() override;

    InterpreterOptions options_;
    bool has_plain_slices_ = !options_.collect_always && !options_.abandon_always;
    SliceState slice_;
    SliceBudget budget_;
    Sampler sampler_{*this};
    SignalIntake signals_{*this};
    MemoryRequests memory_{*this};
    ProcessCollector collector_{*this};
    ActiveHeap active_heap_{collector_};
    AbandonSchedule abandon_schedule_;
    ExportCache exports_;
};

}  // namespace joist
