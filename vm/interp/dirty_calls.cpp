#include "vm/interp/dirty_calls.hpp"

#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/native_calls.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/native_api/restartable.hpp"
#include "vm/native_api/work.hpp"

namespace joist {
namespace {

DirtyCall& new_dirty_call(Process& caller, StoredTerm arguments) {
    std::shared_ptr<DirtyCall>& call = caller.pending().dirty_call;
    JOIST_ASSERT(call == nullptr && !effort::is_restartable());
    call = std::make_shared<DirtyCall>();
    call->caller = caller.pid;
    call->arguments = std::move(arguments);
    return *call;
}

// Rule 1.
void submit_dirty_call(Machine& machine, const SampledWork& work) {
    Process& caller = machine.process();
    JOIST_ASSERT(!caller.is_in_dirty_call);
    if (machine.sampler().is_on())
        caller.pending().dirty_call->stack = machine.sampler().call_stack(work);
    caller.is_in_dirty_call = true;
    machine.host().begin_dirty_call(caller.pending().dirty_call);
}

Result take_outcome(Context& context, Args /*args*/) {
    Process& process = context.process();
    JOIST_ASSERT(!process.is_in_dirty_call);
    const std::shared_ptr<DirtyCall> call = std::move(process.pending().dirty_call);
    const Term outcome = call->prepared_signal->term;
    context.process_heap().adopt(call->prepared_signal, call->prepared_signal->handles);
    process.attachments().resource = std::move(call->resource);
    process.reductions += call->used;
    if (call->refused_bytes != 0)
        throw effort::Abandoned{effort::Abandoned::Reason::out_of_memory, call->refused_bytes};
    return call->next_body != nullptr ? context.resume(call->next_body, outcome.fields()) : outcome;
}

Result submit_and_wait(Context& context, Args /*args*/) {
    auto& machine = static_cast<Machine&>(context);
    const CodeSite* site = machine.slice().site;
    if (site != nullptr)
        context.process().pending().dirty_call->calling_function = site->function->lasting_name;
    submit_dirty_call(machine, {.site = site, .native = &context.native()});
    return context.resume_when_woken(take_outcome, {});
}

// It runs on a dirty CPU thread if the arguments take long to copy.
Result prepare_dirty_call(RestartableContext& context, Args args) {
    const Native& native = context.native();
    StoredTerm arguments(context.copier(), context.heap().tuple(std::span(args, native.arity)));
    const Committed committed = context.commit();
    DirtyCall& call = new_dirty_call(committed->process(), std::move(arguments));
    call.kind = native.work == natives::work::blocking ? DirtyThreadKind::io : DirtyThreadKind::cpu;
    call.native = &native;
    call.resource = std::move(committed->process().attachments().resource);
    return context.has_host() ? submit_and_wait(*committed, args)
                              : context.resume(submit_and_wait, {});
}

}  // namespace

Result call_native_on_dirty_thread(Context& context, Args args) {
    return restartable<prepare_dirty_call>(context, args);
}

const Word* load_on_dirty_thread(Machine& machine, Term module, const Word* resume,
                                 std::size_t live_x) {
    machine.process().dirty_job = DirtyJobKind::load_module;
    new_dirty_call(machine.process(), StoredTerm(machine.copier(), module));
    submit_dirty_call(machine, {.kind = StackEntry::Kind::loading});
    return suspend(machine, Slice::End::waiting, resume, live_x);
}

// The native runs in a process of its own, which is in no table and lasts only for the call.
void run_dirty_call(Machine& machine, DirtyCall& call, Worker& worker) {
    JOIST_ASSERT(!machine.has_host() && call.prepared_signal == nullptr);
    const auto give = [&](Term outcome) {
        call.prepared_signal =
            Signal::create(worker.blocks(), worker.copier(), SignalKind::dirty_call, outcome);
    };
    if (call.native == nullptr) {
        worker.library().load(call.arguments.view());
        return give(Term::nil());
    }
    Process proxy(call.caller);
    proxy.attachments().resource = std::move(call.resource);
    machine.budget().grant(unlimited_reductions);
    machine.attach(proxy, worker);
    machine.set_native(*call.native);
    machine.memory().begin_attempt(MemoryRequests::Patience::blocks);
    effort::attempt(
        [&] {
            const std::span<const Term> args = call.arguments.view().fields();
            const NativeBody body = call.native->body;
            const Result result =
                finish_on_dirty_thread(machine, run_body(machine, body, args.data()), body, args);
            JOIST_ASSERT(result.is_value() || result.other() == Result::Other::resume);
            const NativeOutcome& outcome = machine.native_outcome();
            const effort::Killable asks_for_the_copy(machine);
            call.next_body = result.is_value() ? nullptr : outcome.next_body;
            give(result.is_value() ? result.value()
                                   : machine.heap().tuple(std::span(machine.x(), outcome.passed)));
        },
        [&](const effort::Abandoned& why) {
            JOIST_ASSERT(why.is_fatal());
            worker.copier().forget();
            call.refused_bytes = why.bytes;
            give(Term::nil());
        });
    machine.memory().end_attempt();
    call.used = machine.used_reductions();
    call.resource = std::move(proxy.attachments().resource);
    machine.active_heap().release();
    proxy.release(worker.blocks());
    if (machine.memory().take_claim()) worker.memory_budget().release(call.caller);
}

}  // namespace joist
