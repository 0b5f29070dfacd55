// Work that would hold a scheduler for long. For a computation or a collection, the process is
// parked with a DirtyJob, and a dirty thread does just that job: it runs no code of the process,
// and handles none of its signals. What may never end is a DirtyCall instead.

#include "vm/assert.hpp"
#include "vm/interp/execution.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/native_api/work.hpp"
#include "vm/signals/outgoing.hpp"

namespace joist {
namespace {

// In effect, no limit.
constexpr Reductions dirty_allowance = Reductions{1} << 50;

// The arguments are the reason, and then the cause and the native's arguments, each in a list if
// there is one.
Result raise_again(Context& context, Args args) {
    const auto given = [](Term list) { return list.is_cons() ? list.head() : Term::none(); };
    return context.raise({.kind = "error"_atom,
                          .reason = args[0],
                          .arguments = given(args[2]),
                          .detail = given(args[1])});
}

}  // namespace

Result Machine::run_unless_long(const Native& native) {
    // A wait may last until well after other work has come.
    if (native.work == natives::work::blocking || native.work == natives::work::unbounded) {
        try {
            return prepare_call(*this, x());
        } catch (const effort::TooLong&) {
            resume_body_ = prepare_call;
            passed_ = native.arity;
            return Result(Result::Other::offload);
        }
    }
    // An estimate may take a walk of its own.
    if (!host_->has_other_work() || native.work(*this, x()) < long_work)
        return native.body(*this, x());
    resume_body_ = native.body;
    passed_ = native.arity;
    return Result(Result::Other::offload);
}

DirtyCall& Machine::new_dirty_call(Term arguments) {
    StoredTerm copy(worker_->copier(), arguments);
    std::shared_ptr<DirtyCall>& call = process_->pending().dirty_call;
    JOIST_ASSERT(call == nullptr);
    call = std::make_shared<DirtyCall>();
    call->caller = process_->pid;
    call->arguments = std::move(copy);
    return *call;
}

// It runs on a dirty CPU thread if the arguments take long to copy.
Result Machine::prepare_call(Context& context, Args args) {
    const Native& native = context.native();
    const effort::Repeatable repeatable(&context);
    DirtyCall& call = static_cast<Machine&>(context).new_dirty_call(
        context.heap().tuple(std::span(args, native.arity)));
    effort::commit();
    call.kind = native.work == natives::work::blocking ? DirtyKind::io : DirtyKind::cpu;
    call.native = &native;
    call.resource = std::move(context.process().attachments().resource);
    return context.has_host() ? send_call(context, args) : context.resume(send_call, {});
}

Result Machine::send_call(Context& context, Args /*args*/) {
    auto& machine = static_cast<Machine&>(context);
    if (machine.running_ != nullptr) {
        context.process().pending().dirty_call->calling_function =
            machine.running_->function->lasting_name;
    }
    machine.begin_dirty_call();
    return context.resume_when_woken(take_outcome, {});
}

void Machine::begin_dirty_call() {
    process_->is_in_dirty_call = true;
    host_->begin_dirty_call(process_->pending().dirty_call);
}

Result Machine::take_outcome(Context& context, Args /*args*/) {
    Process& process = context.process();
    JOIST_ASSERT(!process.is_in_dirty_call);
    const std::shared_ptr<DirtyCall> call = std::move(process.pending().dirty_call);
    const Term outcome = call->prepared_signal->term;
    context.process_heap().adopt(call->prepared_signal, call->prepared_signal->handles);
    process.attachments().resource = std::move(call->resource);
    process.reductions += call->used;
    if (call->refused_bytes != 0) throw OutOfMemory{call->refused_bytes};
    return call->next_body != nullptr ? context.resume(call->next_body, outcome.fields()) : outcome;
}

// The native runs in a process of its own, which is in no table and lasts only for the call.
void Machine::run_dirty_call(DirtyCall& call, Worker& worker) {
    const auto give = [&](Term outcome) {
        call.prepared_signal =
            Signal::create(worker.blocks(), worker.copier(), SignalKind::dirty_call, outcome);
    };
    if (call.native == nullptr) {
        worker.library().load(call.arguments.view());
        return give(Term::nil());
    }
    Process deputy(call.caller);
    deputy.attachments().resource = std::move(call.resource);
    attach(deputy, worker);
    fcalls_ = dirty_allowance;
    asked_bytes_ = 0;
    may_block_for_room_ = true;
    const std::span<const Term> args = call.arguments.view().fields();
    try {
        native_ = call.native;
        const Result result = finish_on_dirty_thread(run_watched(call.native->body, args.data()),
                                                     call.native->body, args);
        const effort::Repeatable asks_for_the_copy(this);
        JOIST_ASSERT(result.is_value() || result.other() == Result::Other::resume);
        call.next_body = result.is_value() ? nullptr : resume_body_;
        give(result.is_value() ? result.value() : active_heap_.tuple(std::span(x_).first(passed_)));
    } catch (const OutOfMemory& refusal) {
        worker.copier().forget();
        call.refused_bytes = refusal.bytes;
        give(Term::nil());
    }
    call.used = dirty_allowance - fcalls_ - banked_;
    call.resource = std::move(deputy.attachments().resource);
    active_heap_.release();
    deputy.release(worker.blocks());
    may_block_for_room_ = false;
    if (std::exchange(has_claimed_memory_, false)) worker.memory_budget().release(call.caller);
}

// As on a scheduler, the large allocations of a native without effects are asked about.
Result Machine::run_watched(NativeBody body, Args args) {
    const effort::Repeatable repeatable(native_->kind != NativeKind::effect ? this : nullptr);
    return body(*this, args);
}

// `result` is what the body gave. An exception needs a scheduler, so the native is made to resume
// there and raise it.
Result Machine::finish_on_dirty_thread(Result result, NativeBody body, std::span<const Term> args) {
    while (!result.is_value() && result.other() == Result::Other::offload)
        result = run_watched(resume_body_, x());
    if (result.is_value() || result.other() != Result::Other::raise) return result;
    const auto wrapped = [this](Term term) {
        return term.is_value() ? active_heap_.list({term}) : Term::nil();
    };
    const Term shown = body == native_->body ? active_heap_.list(args) : Term::none();
    return resume(raise_again, {exception_.reason, wrapped(exception_.detail), wrapped(shown)});
}

const Word* Machine::leave_for(DirtyJob job, const Word* resume, std::size_t live_x) {
    process_->dirty_job = job;
    if (job == DirtyJob::load_module) {
        const Term module = resume == stubs::call_loaded() ? x_[0] : resume[-1].function->module;
        new_dirty_call(module);
        begin_dirty_call();
        return suspend(Slice::End::waiting, resume, live_x);
    }
    process_->set_state(job == DirtyJob::compute ? ProcessState::dirty : ProcessState::garbing);
    return park(Slice::End::dirty, resume, live_x);
}

Slice Machine::run_dirty_job(Process& process, Worker& worker) {
    attach(process, worker);
    asked_bytes_ = 0;
    Slice slice{};
    try {
        slice = process.dirty_job == DirtyJob::restart ? run_restart() : run_parked_job();
    } catch (const OutOfMemory& refusal) {
        slice = send_back_to_be_killed(refusal);
    }
    if (std::exchange(has_claimed_memory_, false)) worker.memory_budget().release(process.pid);
    return slice;
}

Slice Machine::run_parked_job() {
    Process& process = *process_;
    fcalls_ = dirty_allowance;
    const Word* resume = process.resume_at;
    std::size_t live_x = process.saved_x;
    if (process.dirty_job >= DirtyJob::collect_young) {
        if (!process.is_waiting) active_heap_.want_collection();
        collect(process.dirty_job == DirtyJob::collect_all ? Generations::all : Generations::young,
                live_x);
    } else {
        const Native& native = *undisguise<const Native*>(x_[1]);
        const auto body = undisguise<NativeBody>(x_[0]);
        const std::span<const Term> args(x() + resume_prefix, live_x - resume_prefix);
        native_ = &native;
        Result result = Term::nil();
        if (!run_with_room([&] { result = run_watched(body, args.data()); },
                           [live_x](Machine& own) { own.collect(Generations::all, live_x); })) {
            park(Slice::End::dirty, resume, live_x);
            return {end_, 0};
        }
        result = finish_on_dirty_thread(result, body, args);
        if (result.is_value()) {
            x_[0] = result.value();
            resume = stubs::return_value();
            live_x = 1;
        } else if (result.other() == Result::Other::resume) {
            live_x = prepare_to_resume(native);
        }
        // What a native leaves behind is as large as its work was.
        if (const std::optional<Generations> due = collection_due()) collect(*due, live_x);
    }
    const Reductions used = dirty_allowance - fcalls_ - banked_;
    process.reductions += used;
    // A native that asked to be retried stays among the dirty jobs.
    const bool must_retry = resume == stubs::resume_native() &&
                            process.dirty_job == DirtyJob::compute &&
                            undisguise<NativeBody>(x_[0]) == undisguise<const Native*>(x_[1])->body;
    park(must_retry ? Slice::End::dirty : Slice::End::yielded, resume, live_x);
    return {end_, used};
}

}  // namespace joist
