#include "vm/interp/machine.hpp"

#include "vm/interp/exceptions.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/proc/stack_trace.hpp"
#include "vm/signals/outgoing.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {

Machine::Machine(InterpreterOptions options)
    : options_(options), budget_(options.slice_reductions) {
    heap_ = process_heap_ = &active_heap_;
}

bool Machine::reserve_stack(std::size_t slots) {
    Stack& stack = process_->stack;
    const std::size_t depth = stack_words();
    if (depth + slots + Stack::red_zone_words > Stack::max_words) return false;
    if (depth * sizeof(Term) >= large_request_bytes && fp() + slots > registers_.stack_limit)
        memory_.request(stack.allocated_bytes());
    stack.reserve(worker_->blocks(), depth, depth + slots);
    registers_.fp = stack.base() + depth;
    registers_.stack_limit = stack.limit();
    return true;
}

// The handling of a signal is never abandoned, since a signal cannot be handled twice.
bool Machine::should_offload() {
    if (host_ == nullptr || signals_.is_handling()) return false;
    if (host_->has_other_work()) return true;
    // The work stays here. A sweep of literals can begin only between slices, so end this one soon.
    if (host_->shared().retired_literals.wants_sweep()) charge(steps_left());
    return false;
}

bool Machine::abandons_for_test() {
    JOIST_ASSERT(options_.abandon_always);
    return !signals_.is_handling() && abandon_schedule_.meet_chance();
}

void Machine::request_full_collection() {
    process_->wants_full_collection = true;
    request_safe_point();
}

bool Machine::survives_signals() {
    signals_.accept(*process_);
    return !signals_.is_told_to_exit();
}

// A process that is still where it was parked has no frame for the function that it is in.
Term Machine::current_stack_trace(std::size_t depth) {
    const Term trace = make_stack_trace(heap(), slice_.site, fp(), depth);
    const Word* const at = process_->resume_at;
    const bool is_in_native = at == stubs::resume_native() || at == stubs::await_reply();
    if (!signals_.is_before_resuming() || (!is_in_native && is_stub(at))) return trace;
    FunctionName top{};
    if (is_in_native) {
        const Native& native =
            *term_to_pointer<const Native*>(x()[at == stubs::await_reply() ? 0 : 1]);
        top = {name_as_atom(*this, native.module), name_as_atom(*this, native.name), native.arity,
               0};
    } else {
        top = *at[-1].function;
    }
    return heap().cons(
        heap().tuple({top.module, top.name, Term::from_size(top.arity), Term::nil()}), trace);
}

bool Machine::is_within(const Module& module) {
    if (signals_.is_before_resuming() && module.holds_code(process_->resume_at)) return true;
    if (slice_.site != nullptr && slice_.site->function->owner == &module) return true;
    for (FrameWalk walk(fp()); walk.pop();) {
        if (walk.site().function->owner == &module) return true;
    }
    return false;
}

// Makes no entry for a function that does not exist, since entries are never freed.
const Export* Machine::find_export(Term module, Term name, std::size_t arity) {
    return exports_.find(module, name, arity, [&]() -> const Export* {
        CodeTable& code = worker_->code();
        const auto count = static_cast<std::uint32_t>(arity);
        if (const Export* found = code.find(module, name, count)) return found;
        const bool is_native = code.natives().find(module, name, arity) != nullptr;
        return is_native ? &code.entry(module, name, count) : nullptr;
    });
}

const Lambda* Machine::intern_lambda(const LambdaName& name) {
    const auto [lambda, is_new] = worker_->code().lambdas().intern(name);
    if (is_new) worker_->shared().retired_literals.note(LambdaTable::bytes_each);
    return lambda;
}

}  // namespace joist
