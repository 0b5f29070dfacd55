// What a native sees of the process that called it. Only that process's scheduler may touch it.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <utility>

#include "vm/isa/instructions.hpp"
#include "vm/native_api/native.hpp"

namespace joist {

class ActiveHeap;
struct Export;
class Host;
struct Lambda;
struct LambdaName;
struct Module;
struct Node;
class Process;
class ResourceDirectory;
struct Signal;
class Worker;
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

class Context : public effort::Watcher {
public:
    // A native whose work grows with its input charges one reduction for this many steps, such as
    // list cells or words.
    static constexpr std::size_t steps_per_reduction = 16;

    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;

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

    Arena& heap() { return *heap_; }
    // The process's own, even during a Scratch.
    ActiveHeap& process_heap() { return *process_heap_; }
    AtomTable& atoms() { return *atoms_; }
    Process& process() { return *process_; }
    // The one that is running, for a body that several share.
    const Native& native() const { return *native_; }
    Worker& worker() { return *worker_; }
    // This run of the VM.
    const Node& node() const;
    // Null outside a VM.
    ResourceDirectory* resources() const;
    // Not on a dirty thread.
    Host& host() { return *host_; }
    bool has_host() const { return host_ != nullptr; }

    void charge(std::size_t steps) {
        fcalls_ -= static_cast<Reductions>(steps / steps_per_reduction);
    }
    // How many steps to take before yielding through resume(). Never zero.
    std::size_t steps_left() const {
        return static_cast<std::size_t>(std::max<Reductions>(fcalls_, 1)) * steps_per_reduction;
    }

    Result raise(Exception exception) {
        exception_ = exception;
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
        resume_body_ = body;
        std::ranges::copy(state, x_.begin());
        passed_ = state.size();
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

    // Calls `fun` with the elements of `arguments`; raises `badarg` if that is no proper list.
    Result invoke(Term fun, Term arguments) {
        for (passed_ = 0; arguments.is_cons(); arguments = arguments.tail()) {
            if (passed_ == max_function_arity) return error("system_limit"_atom);
            invoked_with_[passed_++] = arguments.head();
        }
        if (!arguments.is_nil()) return badarg();
        invoked_ = fun;
        return Result(Result::Other::invoke);
    }

    // Waits for a reply signal, whose term is the native's value.
    static Result await() { return Result(Result::Other::await); }

    // Handles the signals that have come, and gives `value` unless one of them ends the process.
    Result after_signals(Term value) {
        accept_signals();
        return exit_reason_.is_value() ? Result(Result::Other::stop) : Result(value);
    }

    // Where a native that resumes can keep more than terms. It must leave this empty when it ends,
    // and have in its state each term that this points into, which may be a literal.
    virtual std::unique_ptr<Unfinished>& unfinished() = 0;
    bool minds_long_work() override { return false; }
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
    virtual std::size_t stack_words() const { return 0; }
    // Once a native has resumed: makes its value the process's last.
    virtual void discard_stack() {}
    // Null unless the function is a native, or loaded code has named it. It loads nothing.
    virtual const Export* find_export(Term /*module*/, Term /*name*/, std::size_t /*arity*/) {
        return nullptr;
    }
    // For a closure that must be made before the native returns or yields.
    virtual const Lambda* intern_lambda(const LambdaName& /*name*/) { return nullptr; }

    Signal* prepared_signal = nullptr;  // see CopyTooLong

protected:
    Context() = default;
    ~Context() = default;

    virtual void accept_signals() {}

    std::array<Term, isa::x_registers> x_;
    Reductions fcalls_ = 0;
    Arena* heap_ = nullptr;
    ActiveHeap* process_heap_ = nullptr;
    AtomTable* atoms_ = nullptr;
    Process* process_ = nullptr;
    const Native* native_ = nullptr;
    Worker* worker_ = nullptr;
    Host* host_ = nullptr;

    // What goes with a Result that is not a value.
    Exception exception_{};
    NativeBody resume_body_ = nullptr;
    Term invoked_{};
    std::array<Term, max_function_arity> invoked_with_;
    Term exit_reason_ = Term::none();  // a value once a signal has told the process to exit
    std::size_t passed_ = 0;           // how many terms the state or the arguments are
};

}  // namespace joist
