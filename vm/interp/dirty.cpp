// Work that would hold a scheduler for long. The process is parked with a DirtyJob, and a dirty
// thread does just that job: it runs no code of the process, and handles none of its signals.
#include "vm/interp/execution.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/natives/work.hpp"
#include "vm/proc/signalling.hpp"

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

}  // namespace

Result Machine::run_unless_long(const Native& native) {
    // A wait may last until well after other work has come. An estimate may take a walk of its own.
    const bool waits = native.work == natives::work::blocking;
    if (!waits && (!host_->has_other_work() || native.work(*this, x()) < long_work))
        return native.body(*this, x());
    offloaded_ = waits ? DirtyJob::do_io : DirtyJob::compute;
    resume_body_ = native.body;
    passed_ = native.arity;
    return Result(Result::Other::offload);
}

const Word* Machine::leave_for(DirtyJob job, const Word* resume, std::size_t live_x) {
    process_->dirty_job = job;
    process_->set_state(job >= DirtyJob::collect_young ? ProcessState::garbing
                                                       : ProcessState::running);
    return park(Slice::End::dirty, resume, live_x);
}

Slice Machine::run_dirty_job(Process& process, Worker& worker) {
    attach(process, worker);
    try {
        return process.dirty_job == DirtyJob::errand ? run_errand() : run_parked_job();
    } catch (const Overdraft& overdraft) {
        return send_back_to_perish(overdraft);
    }
}

Slice Machine::run_parked_job() {
    // In effect, no limit.
    constexpr Reductions allowance = Reductions{1} << 50;
    Process& process = *process_;
    fcalls_ = allowance;
    const Word* resume = process.resume_at;
    std::size_t live_x = process.saved_x;
    if (process.dirty_job == DirtyJob::load_module) {
        worker_->library().load(resume == stubs::call_loaded() ? x_[0]
                                                               : resume[-1].function->module);
    } else if (process.dirty_job >= DirtyJob::collect_young) {
        if (!process.is_waiting) active_heap_.want_collection();
        collect(process.dirty_job == DirtyJob::collect_all ? Generations::all : Generations::young,
                live_x);
    } else {
        const Native& native = *undisguise<const Native*>(x_[1]);
        const auto body = undisguise<NativeBody>(x_[0]);
        const std::span<const Term> args(x() + resume_prefix, live_x - resume_prefix);
        native_ = &native;
        Result result = body(*this, args.data());
        while (!result.is_value() && result.other() == Result::Other::offload)
            result = resume_body_(*this, x());
        if (!result.is_value() && result.other() == Result::Other::raise) {
            const auto wrapped = [this](Term term) {
                return term.is_value() ? active_heap_.list({term}) : Term::nil();
            };
            const Term shown = body == native.body ? active_heap_.list(args) : Term::none();
            result = Context::resume(
                raise_again, {exception_.reason, wrapped(exception_.detail), wrapped(shown)});
        }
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
    const Reductions used = allowance - fcalls_ - banked_;
    process.reductions += used;
    // A native that asked to be retried stays among the dirty jobs.
    const bool must_retry = resume == stubs::resume_native() &&
                            process.dirty_job < DirtyJob::load_module &&
                            undisguise<NativeBody>(x_[0]) == undisguise<const Native*>(x_[1])->body;
    park(must_retry ? Slice::End::dirty : Slice::End::yielded, resume, live_x);
    return {end_, used};
}

}  // namespace joist
