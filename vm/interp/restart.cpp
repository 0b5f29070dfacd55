#include "vm/interp/restart.hpp"

#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/exceptions.hpp"
#include "vm/interp/exits.hpp"
#include "vm/interp/native_calls.hpp"

namespace joist {
namespace {

SampledWork work_of(const InstructionCall& call) { return {.site = call.site}; }
SampledWork work_of(const NativeCall& call) { return {.site = call.site, .native = call.native}; }

class InstructionJob final : public DirtyJob {
public:
    struct Throw {
        const CodeSite* site;
        Exception exception;
        Term culprit;
    };

    explicit InstructionJob(const InstructionCall& call) : call_(call) {}

    void run(Machine& machine) override {
        const effort::Restartable scope(&machine);
        next_ = call_.form(machine, call_.ip);
    }
    // The linker records the live registers for this instruction alone.
    bool collect(Machine& machine) override {
        if (call_.site->opcode != isa::Opcode::bits) return false;
        machine.collector().collect_before(*call_.site);
        return true;
    }
    const Word* resume(Machine& machine) override {
        JOIST_ASSERT(thrown.has_value() == (next_ == nullptr));
        return thrown ? throw_at(machine, thrown->site, thrown->exception, thrown->culprit) : next_;
    }
    SampledWork work() const override { return work_of(call_); }

    std::optional<Throw> thrown;

private:
    InstructionCall call_;
    const Word* next_ = nullptr;
};

class NativeJob final : public DirtyJob {
public:
    explicit NativeJob(const NativeCall& call) : call_(call) {}

    void run(Machine& machine) override {
        machine.set_native(*call_.native);
        result_ = run_body(machine, call_.body, machine.x() + call_.first_argument);
        outcome_ = machine.native_outcome();
    }
    // Only the arguments of a native are live, beside the frame of its caller. One that has resumed
    // has a state of some unknown length in their place.
    bool collect(Machine& machine) override {
        if (call_.first_argument != 0) return false;
        Term* const own_frame = machine.fp();
        push_frame_of_caller(machine, call_.site);
        machine.collector().collect(Generations::all, call_.native->arity);
        machine.registers().fp = own_frame;
        return true;
    }
    const Word* resume(Machine& machine) override {
        machine.native_outcome() = outcome_;
        return end_native(machine, call_.site, *call_.native, result_,
                          machine.x() + call_.first_argument);
    }
    SampledWork work() const override { return work_of(call_); }

private:
    NativeCall call_;
    Result result_ = Term::nil();
    NativeOutcome outcome_;
};

const Word* run_again(Machine& machine, const InstructionCall& call) {
    return call.form(machine, call.ip);
}

const Word* run_again(Machine& machine, const NativeCall& call) {
    return run_native(machine, call.site, *call.native, call.body,
                      machine.x() + call.first_argument);
}

// The call finds the copy as Context::prepared_signal.
template <class Call>
class CopyJob final : public DirtyJob {
public:
    CopyJob(Term term, const Call& call) : term_(term), call_(call) {}

    void run(Machine& machine) override {
        Worker& worker = machine.worker();
        const effort::Restartable scope(&machine);
        prepared_signal =
            Signal::create_measured(worker.blocks(), worker.copier(), SignalKind::message, term_);
    }
    const Word* resume(Machine& machine) override { return run_again(machine, call_); }
    SampledWork work() const override { return work_of(call_); }

private:
    Term term_;
    Call call_;
};

template <class Job, class Call>
const Word* restart_as(Machine& machine, const effort::Abandoned& why, const Call& call) {
    machine.sampler().end_work(call.site, work_of(call).native);
    if (why.is_fatal()) return kill_for_memory(machine, why);
    if (why.to_copy.is_value())
        return freeze_for(machine, std::make_unique<CopyJob<Call>>(why.to_copy, call));
    return freeze_for(machine, std::make_unique<Job>(call));
}

}  // namespace

const Word* restart(Machine& machine, const effort::Abandoned& why, const InstructionCall& call) {
    return restart_as<InstructionJob>(machine, why, call);
}

const Word* restart(Machine& machine, const effort::Abandoned& why, const NativeCall& call) {
    return restart_as<NativeJob>(machine, why, call);
}

void throw_on_resume(Machine& machine, const CodeSite* site, const Exception& exception,
                     Term culprit) {
    DirtyJob* job = machine.process().pending().job.get();
    JOIST_ASSERT(dynamic_cast<InstructionJob*>(job) != nullptr);
    static_cast<InstructionJob*>(job)->thrown = {site, exception, culprit};
}

}  // namespace joist
