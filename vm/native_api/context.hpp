// What a native sees of the process that called it. Only the thread that is running that process
// may touch it. A Context offers everything. Its base, RestartableContext, is what code is given
// while it may still be abandoned (vm/term/effort.hpp), and offers no effect until commit().
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "vm/assert.hpp"
#include "vm/host/worker.hpp"
#include "vm/native_api/native.hpp"
#include "vm/proc/registers.hpp"

namespace joist {

class ActiveHeap;
class Host;
struct Lambda;
struct LambdaName;
struct Module;
struct Node;
class Process;
class ResourceDirectory;
struct Unfinished;

struct Exception {
    Term kind;  // error, exit or throw
    Term reason;
    Term trace = Term::none();  // none() to have it made from the stack
    // Leaves the native itself out of the trace, as for error/1.
    bool blames_caller = false;
    Term arguments = Term::none();  // shown in place of the top function's arity
    // For the `error_info` of the top entry: the whole of it if the caller is blamed, and otherwise
    // the `cause`.
    Term detail = Term::none();
};

// What goes with a Result that is not a value.
struct NativeOutcome {
    Exception exception{};
    NativeBody next_body = nullptr;  // its arguments are in the X registers
    Term fun{};
    std::array<Term, max_function_arity> fun_arguments;
    std::size_t passed = 0;  // how many arguments the next body or the fun has
};

// The whole Context, for code that can no longer be abandoned.
class [[nodiscard]] Committed : public effort::Commit {
public:
    explicit Committed(Context& context) : context_(context) {}

    Context& operator*() const { return context_; }
    Context* operator->() const { return &context_; }

private:
    Context& context_;
};

class RestartableContext : public effort::AbandonPolicy {
public:
    // A native whose work grows with its input charges one reduction for this many steps, such as
    // list cells or words.
    static constexpr std::size_t steps_per_reduction = 16;

    RestartableContext(const RestartableContext&) = delete;
    RestartableContext& operator=(const RestartableContext&) = delete;

    // Ends the restartable part of the native. It may be on a dirty thread: see has_host().
    Committed commit();

    Arena& heap() { return *heap_; }
    // Restartable code may add atoms, since adding one a second time changes nothing.
    AtomTable& atoms() { return *atoms_; }
    Copier& copier() { return worker_->copier(); }
    ets::TableCache& table_cache() { return worker_->table_cache(); }

    // The process that called the native.
    const Process& caller() const { return *process_; }
    const ActiveHeap& caller_heap() const { return *process_heap_; }
    virtual std::size_t stack_words() const { return 0; }
    const SharedState& shared() const { return worker_->shared(); }
    std::vector<Pid> all_pids() const { return worker_->all_pids(); }
    // The native that is running, for a body that several share.
    const Native& native() const { return *native_; }
    // This run of the VM.
    const Node& node() const;
    // False on a dirty thread.
    bool has_host() const { return host_ != nullptr; }
    bool should_offload() override { return false; }

    // Calls a native of the kind `guard`, which has no effects.
    Result call_guard(const Native& guard, Args args);

    void charge(std::size_t steps) {
        registers_.fcalls -= static_cast<Reductions>(steps / steps_per_reduction);
    }
    // How many steps to take before yielding through resume(). Never zero.
    std::size_t steps_left() const {
        return static_cast<std::size_t>(std::max<Reductions>(registers_.reductions_left(), 1)) *
               steps_per_reduction;
    }

    Result raise(Exception exception) {
        outcome_.exception = exception;
        return Result(Result::Other::raise);
    }
    Result error(Term reason) { return raise({"error"_atom, reason}); }
    Result error(Term tag, Term culprit) { return error(heap().tuple({tag, culprit})); }
    Result badarg(Term cause = Term::none()) {
        return raise({.kind = "error"_atom, .reason = "badarg"_atom, .detail = cause});
    }

    // The outcome of a term operation as a result: none() raises `otherwise`, and too_large()
    // raises `system_limit`.
    Result checked(Term outcome, Term otherwise = "badarg"_atom) {
        if (outcome.is_value()) return outcome;
        return error(outcome == Term::too_large() ? "system_limit"_atom : otherwise);
    }

    // Lets other processes and the collector run, then calls `body` with `state` as its arguments.
    Result resume(NativeBody body, std::initializer_list<Term> state) {
        return resume(body, std::span(state.begin(), state.size()));
    }
    Result resume(NativeBody body, std::span<const Term> state) {
        outcome_.next_body = body;
        std::ranges::copy(state, registers_.x.begin());
        outcome_.passed = state.size();
        return Result(Result::Other::resume);
    }

    // As resume(), but only once a message or a `port_event` has come.
    Result resume_when_woken(NativeBody body, std::initializer_list<Term> state) {
        static_cast<void>(resume(body, state));
        return Result(Result::Other::sleep);
    }

    // As resume(), for a body that will take long and cannot yield. It may run on a dirty thread.
    Result offload(NativeBody body, std::initializer_list<Term> state) {
        static_cast<void>(resume(body, state));
        return Result(Result::Other::offload);
    }

    // For a native that has not resumed: lets other processes run, then calls it again.
    static Result retry() { return Result(Result::Other::retry); }

protected:
    Registers registers_;
    Arena* heap_ = nullptr;
    ActiveHeap* process_heap_ = nullptr;
    AtomTable* atoms_ = nullptr;
    Process* process_ = nullptr;
    const Native* native_ = nullptr;
    Worker* worker_ = nullptr;
    Host* host_ = nullptr;
    NativeOutcome outcome_;

private:
    // Only a Context can construct one, which makes the cast in commit() safe.
    friend class Context;
    RestartableContext() = default;
    ~RestartableContext() = default;
};

class Context : public RestartableContext {
public:
    // While one lasts, heap() is an arena that ends with it.
    class Scratch {
    public:
        explicit Scratch(Context& context)
            : context_(context), previous_(std::exchange(context.heap_, &arena_)) {}
        Scratch(const Scratch&) = delete;
        Scratch& operator=(const Scratch&) = delete;
        ~Scratch() { context_.heap_ = previous_; }

    private:
        // The context allocates in it, though the Scratch itself is const.
        mutable LooseArena arena_;
        Context& context_;
        Arena* previous_;
    };

    // The process's own heap, even while a Scratch has replaced heap().
    ActiveHeap& process_heap() { return *process_heap_; }
    // A native of the kind `pure` or `guard` is restartable though it is given a whole Context, and
    // so may use neither these two nor host().
    Process& process() {
        JOIST_ASSERT(!effort::is_restartable());
        return *process_;
    }
    Worker& worker() {
        JOIST_ASSERT(!effort::is_restartable());
        return *worker_;
    }
    // Null outside a VM.
    ResourceDirectory* resources() const;
    // Not on a dirty thread, nor in code that may yet be sent to one.
    Host& host() {
        JOIST_ASSERT(has_host() && !effort::is_restartable());
        return *host_;
    }

    // Calls `fun` with the elements of `arguments`; raises `badarg` if that is no proper list.
    Result invoke(Term fun, Term arguments) {
        std::size_t& count = outcome_.passed;
        for (count = 0; arguments.is_cons(); arguments = arguments.tail()) {
            if (count == max_function_arity) return error("system_limit"_atom);
            outcome_.fun_arguments[count++] = arguments.head();
        }
        if (!arguments.is_nil()) return badarg();
        outcome_.fun = fun;
        return Result(Result::Other::invoke);
    }

    // Waits for a reply signal, whose term is the native's value.
    static Result await() { return Result(Result::Other::await); }

    // Handles the signals that have come, and gives `value` unless one of them ends the process.
    Result after_signals(Term value) {
        return survives_signals() ? Result(value) : Result(Result::Other::stop);
    }

    // Where a native that resumes can keep more than terms. It must leave this empty when it ends,
    // and have in its state each term that this points into, which may be a literal.
    virtual std::unique_ptr<Unfinished>& unfinished() = 0;
    virtual void request_safe_point() {}
    // Has both generations collected at the next safe point.
    virtual void request_full_collection() {}
    // All that the process has used, this slice included.
    virtual Reductions reductions() { return 0; }
    virtual Reductions slice_reductions() const { return 0; }
    // Where the process is, as a stack trace.
    virtual Term current_stack_trace(std::size_t /*depth*/) { return Term::nil(); }
    // Whether it is running that code, or will return to it.
    virtual bool is_within(const Module& /*module*/) { return false; }
    // For a native that has resumed: drops every frame, so that the process ends when the native
    // returns.
    virtual void discard_stack() {}
    // Null unless the function is a native, or loaded code has named it. It loads nothing.
    virtual const Export* find_export(Term /*module*/, Term /*name*/, std::size_t /*arity*/) {
        return nullptr;
    }
    // For a closure that must be made before the native returns or yields.
    virtual const Lambda* intern_lambda(const LambdaName& /*name*/) { return nullptr; }

    // Once a send or a spawn has been restarted: the copy of Abandoned::to_copy, for it to take.
    Signal* prepared_signal = nullptr;

protected:
    Context() = default;
    ~Context() = default;

    // Handles the signals that have come. Gives false if one has told the process to exit.
    virtual bool survives_signals() { return true; }
};

inline Committed RestartableContext::commit() { return Committed(static_cast<Context&>(*this)); }

inline Result RestartableContext::call_guard(const Native& guard, Args args) {
    JOIST_ASSERT(guard.kind == NativeKind::guard);
    return guard.body(static_cast<Context&>(*this), args);
}

}  // namespace joist
