#include "vm/interp/native_calls.hpp"

#include "vm/interp/dirty_calls.hpp"
#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/exceptions.hpp"
#include "vm/interp/exits.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/native_api/work.hpp"
#include "vm/signals/outgoing.hpp"

namespace joist {
namespace {

// The arguments are the reason, and then the cause and the native's arguments, each in a list if
// there is one.
Result raise_again(Context& context, Args args) {
    const auto given = [](Term list) { return list.is_cons() ? list.head() : Term::none(); };
    return context.raise({.kind = "error"_atom,
                          .reason = args[0],
                          .arguments = given(args[2]),
                          .detail = given(args[1])});
}

// Lays the X registers out for stubs::resume_native(), and gives how many that takes.
std::size_t prepare_to_resume(Machine& machine, const Native& native) {
    const NativeOutcome& outcome = machine.native_outcome();
    JOIST_ASSERT(outcome.next_body != nullptr);
    JOIST_ASSERT(outcome.passed + first_state_register <= isa::x_registers);
    Term* x = machine.x();
    std::copy_backward(x, x + outcome.passed, x + outcome.passed + first_state_register);
    x[0] = pointer_to_term(outcome.next_body);
    x[1] = pointer_to_term(&native);
    return outcome.passed + first_state_register;
}

// For a native that has yielded with Result::Other::offload.
class OffloadJob final : public DirtyJob {
public:
    explicit OffloadJob(std::size_t live_x) : live_x_(live_x) {}

    void run(Machine& machine) override {
        machine.set_native(*term_to_pointer<const Native*>(machine.x()[1]));
        body_ = term_to_pointer<NativeBody>(machine.x()[0]);
        result_ = run_body(machine, body_, machine.x() + first_state_register);
    }
    bool collect(Machine& machine) override {
        machine.collector().collect(Generations::all, live_x_);
        return true;
    }
    Outcome conclude(Machine& machine) override {
        const Native& native = machine.native();
        const Result result = finish_on_dirty_thread(
            machine, result_, body_, std::span(machine.x(), live_x_).subspan(first_state_register));
        if (result.is_value()) {
            machine.x()[0] = result.value();
            live_x_ = 1;
        } else if (result.other() == Result::Other::resume) {
            live_x_ = prepare_to_resume(machine, native);
        }
        // What a native leaves behind is as large as its work was.
        if (const auto due = collection_due(machine.process(), machine.active_heap()))
            machine.collector().collect(*due, live_x_);
        // A native that asks to be retried stays among the dirty jobs.
        if (!result.is_value() && term_to_pointer<NativeBody>(machine.x()[0]) == native.body)
            return Outcome::run_again;
        park(machine, result.is_value() ? stubs::return_value() : stubs::resume_native(), live_x_);
        return Outcome::parked;
    }
    SampledWork work() const override { return {.native = term_to_pointer<const Native*>(x[1])}; }

private:
    std::size_t live_x_;
    NativeBody body_ = nullptr;
    Result result_ = Term::nil();
};

// The native's arguments are still in the X registers.
Result offload_with_arguments(Machine& machine, NativeBody body) {
    machine.native_outcome().next_body = body;
    machine.native_outcome().passed = machine.native().arity;
    return Result(Result::Other::offload);
}

}  // namespace

Result run_unless_long(Machine& machine, const Native& native) {
    // A wait may last until well after other work has come, so it leaves even an idle scheduler.
    if (native.work == natives::work::blocking || native.work == natives::work::unbounded) {
        const std::optional<Result> result = effort::try_restartable(
            machine, [&] { return call_native_on_dirty_thread(machine, machine.x()); });
        return result ? *result : offload_with_arguments(machine, call_native_on_dirty_thread);
    }
    // This shows up a body that could not run on a dirty thread, however small its input.
    if (machine.options().abandon_always && machine.abandons_for_test()) [[unlikely]]
        return offload_with_arguments(machine, native.body);
    // An estimate may take a walk of its own, so it is made only if it matters.
    if (!machine.has_other_work() || native.work(machine, machine.x()) < long_work)
        return native.body(machine, machine.x());
    return offload_with_arguments(machine, native.body);
}

const Word* finish_native(Machine& machine, const CodeSite* site, const Native& native,
                          Result result, Args args) {
    using Other = Result::Other;
    JOIST_ASSERT(result.other() >= Other::raise && result.other() <= Other::stop);
    JOIST_ASSERT(native.kind != NativeKind::guard || result.other() == Other::raise ||
                 native.work != nullptr);
    NativeOutcome& outcome = machine.native_outcome();
    Term* x = machine.x();
    if (result.other() == Other::stop) return exit_as_told(machine, site);
    if (result.other() == Other::raise)
        return throw_from_native(machine, site, native, args == x ? args : nullptr);
    if (result.other() == Other::invoke) {
        copy_words(outcome.fun_arguments.data(), outcome.passed, x);
        return call_fun(machine, site, outcome.fun, outcome.passed);
    }
    push_frame_of_caller(machine, site);
    if (result.other() == Other::await) {
        x[0] = pointer_to_term(&native);
        return suspend(machine, Slice::End::waiting, stubs::await_reply(), 1);
    }
    if (result.other() == Other::retry) {
        std::copy_n(args, outcome.passed = native.arity, x);
        outcome.next_body = native.body;
        machine.charge(machine.steps_left());
    }
    const std::size_t live_x = prepare_to_resume(machine, native);
    machine.take_reduction();
    if (result.other() == Other::sleep)
        return suspend(machine, Slice::End::waiting, stubs::resume_native(), live_x);
    if (result.other() == Other::offload && machine.has_other_work()) {
        machine.process().resume_at = stubs::resume_native();
        return freeze_for(machine, std::make_unique<OffloadJob>(live_x), DirtyJobKind::compute);
    }
    return safe_point(machine, stubs::resume_native(), live_x);
}

Result run_body(Machine& machine, NativeBody body, Args args) {
    JOIST_ASSERT(!machine.has_host());
    const effort::Restartable scope(abandon_policy_for(machine, machine.native()));
    const Result result = body(machine, args);
    if (result.is_value()) effort::last_chance();
    return result;
}

Result finish_on_dirty_thread(Machine& machine, Result result, NativeBody body,
                              std::span<const Term> args) {
    const NativeOutcome& outcome = machine.native_outcome();
    while (!result.is_value() && result.other() == Result::Other::offload)
        result = run_body(machine, outcome.next_body, machine.x());
    if (result.is_value() || result.other() != Result::Other::raise) return result;
    Arena& heap = machine.active_heap();
    const auto wrapped = [&heap](Term term) {
        return term.is_value() ? heap.list({term}) : Term::nil();
    };
    const Term shown = body == machine.native().body ? heap.list(args) : Term::none();
    return machine.resume(
        raise_again, {outcome.exception.reason, wrapped(outcome.exception.detail), wrapped(shown)});
}

}  // namespace joist
