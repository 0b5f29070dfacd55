// The interpreter's state in memory, and what the slow paths do with it. One scheduler thread owns
// each machine.
//
// While handlers run, X0, the frame pointer, the heap top and FCALLS are in machine registers; a
// slow path stores them here first. The functions that return `const Word*` give the operation to
// go on with, or null once the slice is over.
//
// Collection and preemption happen only at safe points: a function's entry, a return, a backward
// jump, a wait and a catch. At each, the top of the stack is a return address whose Frame describes
// what lies below, and the live X registers are the first few.
#pragma once

#include <vector>

#include "vm/interp/interpreter.hpp"
#include "vm/native_api/context.hpp"

namespace joist {

class Machine;

// Gives the operation to go on with, or null once the slice is over.
using SlowPath = const Word* (*)(Machine& machine, const Word* ip);

class Machine final : public Context, private Mutator {
public:
    // Before a native's state in the X registers come its next body and the native itself.
    static constexpr std::size_t resume_prefix = 2;

    explicit Machine(InterpreterOptions options);

    Slice run_slice(Process& process, Host& host);
    Slice handle_signals(Process& process, Host& host);
    void plan_slice(SlicePlan plan) {
        options_.slice_reductions = plan.reductions;
        is_continuation_ = plan.is_continuation;
    }
    // dirty.cpp
    Slice run_dirty_job(Process& process, Worker& worker);
    void run_dirty_call(DirtyCall& call, Worker& worker);
    const Word* leave_for(DirtyJob job, const Word* resume, std::size_t live_x);

    // refusal.cpp
    void collect_parked(Process& process, Host& host);

    // restarts.cpp
    bool minds_long_work() override;
    const Word* repeat_aside(SlowPath form, const Word* ip);
    const Word* pack_aside(CopyTooLong wanted, std::function<const Word*(Machine&)> again);

    // Registers.
    Term* x() { return x_.data(); }
    Term* fp() const { return fp_; }
    Term* stack_limit() const { return stack_limit_; }
    ActiveHeap& active_heap() { return active_heap_; }
    Reductions fcalls() const { return fcalls_; }
    void take_reduction() { --fcalls_; }
    void store(Term x0, Term* fp, Term* htop, Reductions fcalls) {
        x_[0] = x0;
        fp_ = fp;
        active_heap_.set_top(htop);
        fcalls_ = fcalls;
    }
    // Where no call can be relied on to be a jump, each handler returns and names its successor.
    void bounce(const Word* next) { bounce_ = next; }

    // Safe points and the end of a slice: machine.cpp.
    void push_frame(const CodeSite& site) {
        fp_ += site.next[-1].frame.slots() + 1;
        fp_[-1] = FrameWalk::return_address(site.next);
    }
    // Pushes the frame and clears the dead X registers. Gives how many to keep.
    std::size_t pause(const CodeSite& site);
    const Word* safe_point(const Word* resume, std::size_t live_x);
    // The safe point at a function's entry, which also makes room on the stack.
    const Word* enter(const Word* entry);
    bool reserve_stack(std::size_t slots);
    const Word* suspend(Slice::End end, const Word* resume, std::size_t live_x);
    const Word* exit(const ExitCause& cause);
    // For a stub that ends the slice and is then run again: whether a simulation wants that.
    bool switches_at(const Word* stub, const SharedOperation& operation) {
        if (!host_->is_simulated) [[likely]]
            return false;
        const bool has_just_resumed = std::exchange(process_->resume_at, nullptr) == stub;
        return !has_just_resumed && host_->switches_before(operation);
    }

    // Signals.
    void accept_signals() override;
    void accept_signals_at(const CodeSite& site) {
        running_ = &site;
        accept_signals();
    }
    bool is_told_to_exit() const { return exit_reason_.is_value(); }
    const Word* exit_as_told(const CodeSite* site);
    Term take_reply() { return std::exchange(reply_, Term::none()); }

    // Calls by value and by name, and natives: calling.cpp. `site` is the calling instruction while
    // its frame has not been pushed, and null afterwards.
    const Word* call(const CodeSite* site, const Word* entry);
    const Word* call_fun(const CodeSite* site, Term fun, std::size_t arity);
    const Word* call_named(const CodeSite* site, Term module, Term name, std::size_t arity);
    const Word* call_unloaded(const CodeSite* site, Term closure, std::size_t arity);
    bool needs_loading(Term module);
    bool loads_on_dirty_thread();
    const Word* load_and_call(const CodeSite* site, Term module, Term name, std::size_t arity);
    // Once the module has been sought.
    const Word* call_loaded(const CodeSite* site, Term module, Term name, std::size_t arity);
    const Word* call_undefined(const CodeSite* site, Term module, Term name, std::size_t arity);
    const Word* run_native(const CodeSite* site, const Native& native, NativeBody body, Args args) {
        running_ = site;
        native_ = &native;
        Result result = Term::nil();
        try {
            const effort::Repeatable repeatable(native.kind != NativeKind::effect ? this : nullptr);
            result =
                native.work != nullptr && args == x() ? run_unless_long(native) : body(*this, args);
        } catch (const effort::TooLong&) {
            return repeat_aside({site, &native, body, args - x()});
        } catch (const CopyTooLong& wanted) {
            return pack_aside(wanted, {site, &native, body, args - x()});
        }
        return end_native(site, native, result, args);
    }

    // Exceptions: exceptions.cpp. `culprit` is a stack-trace entry to put on top, if it is a value.
    const Word* throw_at(const CodeSite* site, Exception exception, Term culprit = Term::none());
    const Word* throw_from_native(const CodeSite* site, const Native& native, Args args);
    // As the native of the module `erlang` would, for an instruction that does its work.
    const Word* throw_in_name_of(const CodeSite& site, Term name, std::span<const Term> arguments,
                                 Term reason);

    std::unique_ptr<Unfinished>& unfinished() override { return process_->pending().unfinished; }
    void request_safe_point() override;
    void request_full_collection() override;
    Reductions reductions() override { return process_->reductions + used_in_slice(); }
    Reductions slice_reductions() const override { return options_.slice_reductions; }
    Term current_stack_trace(std::size_t depth) override;
    bool is_within(const Module& module) override;
    std::size_t stack_words() const override { return stack_depth(); }
    void discard_stack() override { fp_ = process_->stack.base() + 1; }
    const Export* find_export(Term module, Term name, std::size_t arity) override;
    const Lambda* intern_lambda(const LambdaName& name) override;

private:
    static constexpr std::size_t export_cache_size = 256;

    struct NativeCall {
        const CodeSite* site;
        const Native* native;
        NativeBody body;
        std::ptrdiff_t first_argument;  // among the X registers
    };
    // Thrown through whatever is running. Its heap may be left in pieces, but is not read again.
    struct OutOfMemory {
        std::size_t bytes;
    };

    // restarts.cpp
    DirtyRestart& new_restart();
    const Word* repeat_aside(const NativeCall& call);
    const Word* pack_aside(CopyTooLong wanted, const NativeCall& call);
    const Word* exit_after_dirty_work(const ExitCause& cause);
    void put_off(std::span<const Term> queries);
    const Word* answer_aside();
    const Word* freeze(Slice::End end);
    Slice run_restart();
    const Word* thaw();

    // refusal.cpp
    bool reserve_memory(std::size_t bytes, MemoryBudget::Purpose purpose);
    bool has_room_to_copy(std::size_t bytes) override;
    void request_memory(std::size_t bytes) override;
    // On a dirty thread. False if the work is not done, and must be tried again once the process
    // has been back to its scheduler. `collect_own` may be empty.
    bool run_with_room(const std::function<void()>& work,
                       const std::function<void(Machine&)>& collect_own);
    void collect_in_native(const CodeSite* site, std::size_t arity);
    void collect_in_instruction(const CodeSite& site);
    const Word* kill_for_memory(OutOfMemory refusal);
    Slice send_back_to_be_killed(OutOfMemory refusal);

    // dirty.cpp
    Result run_unless_long(const Native& native);
    DirtyCall& new_dirty_call(Term arguments);
    void begin_dirty_call();
    static Result prepare_call(Context& context, Args args);
    static Result send_call(Context& context, Args args);
    static Result take_outcome(Context& context, Args args);
    Result run_watched(NativeBody body, Args args);
    Result finish_on_dirty_thread(Result result, NativeBody body, std::span<const Term> args);
    Slice run_parked_job();

    void attach(Process& process, Worker& worker);
    const Word* park(Slice::End end, const Word* resume, std::size_t live_x,
                     bool stays_ready = false);
    const Word* stay();
    const Word* exit_at_once(const ExitCause& cause);
    // The collection that has been asked for, if it may be done now.
    std::optional<Generations> collection_due() const;
    bool may_collect() const;
    bool is_for_dirty_thread(Generations generations) const;
    bool may_stay_ready() const;
    bool should_shed_nursery() const;
    void trace_roots(Evacuator& evacuator, Generations generations) override;
    void trace_roots(Compactor& compactor) override;
    void each_root(auto& tracer, Generations generations);
    void collect(Generations generations, std::size_t live_x);
    void collect_for_testing(std::size_t live_x);
    void shed_nursery(std::size_t live_x);
    const Word* resume_process();
    // From where the process was parked, once its signals are handled.
    const Word* go_on();
    Reductions used_in_slice() const { return options_.slice_reductions - fcalls_ - banked_; }
    std::size_t stack_depth() const {
        return static_cast<std::size_t>(fp_ - process_->stack.base());
    }

    const Word* end_native(const CodeSite* site, const Native& native, Result result, Args args) {
        if (!result.is_value()) [[unlikely]] {
            return finish_native(site, native, result, args);
        }
        x_[0] = result.value();
        return site != nullptr ? site->next : return_from_native();
    }
    const Word* finish_native(const CodeSite* site, const Native& native, Result result, Args args);
    // Gives how many X registers that takes.
    std::size_t prepare_to_resume(const Native& native);
    static const Word* return_from_native();

    Term native_entry(Term module, Term name, Term arguments, Term cause);
    Term name_atom(std::string_view text);
    enum class Report : bool { once, each_time };
    bool has_outgrown_limit(Report report = Report::each_time);
    struct Unwinding;
    const Word* land(const Unwinding& unwinding, const Exception& exception);
    const Word* catch_at(const CodeSite& handler, const Exception& exception);

    Term* fp_ = nullptr;
    Term* stack_limit_ = nullptr;
    ActiveHeap active_heap_{*this};
    // FCALLS is set to zero to bring about a safe point; what it held waits here.
    Reductions banked_ = 0;
    const Word* bounce_ = nullptr;
    // For current_stack_trace(): the instruction whose frame is not pushed yet, or else whether the
    // process is still where it was parked.
    const CodeSite* running_ = nullptr;
    bool is_resuming_ = false;
    bool is_continuation_ = false;
    bool is_out_of_turn_ = false;
    bool is_handling_signals_ = false;
    Term reply_ = Term::none();
    Term long_query_ = Term::none();
    Slice::End end_ = Slice::End::yielded;
    InterpreterOptions options_;

    bool has_claimed_memory_ = false;  // in this slice or dirty job
    bool may_wait_for_room_ = false;   // on a dirty thread
    bool may_block_for_room_ = false;  // there, in a DirtyCall
    std::size_t asked_bytes_ = 0;      // there, in the present attempt
    const CodeSite* collecting_in_ = nullptr;
    std::size_t root_x_ = 0;
    std::vector<Term*> passed_messages_;
    std::size_t test_collections_ = 0;
    std::size_t safe_points_to_skip_ = 0;

    std::array<const Export*, export_cache_size> export_cache_{};
};

}  // namespace joist
