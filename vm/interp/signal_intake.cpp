#include "vm/interp/signal_intake.hpp"

#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/slice.hpp"
#include "vm/signals/incoming.hpp"
#include "vm/signals/rpc.hpp"

namespace joist {

void SignalIntake::handle(const Inbox::Batch& batch) {
    JOIST_ASSERT(!is_handling_ && !effort::is_restartable());
    const Uncharged uncharged(machine_);
    is_handling_ = true;
    const Accepted accepted = accept_signals(machine_, machine_.active_heap(), batch, Exiting::no);
    is_handling_ = false;
    machine_.charge(batch.count * Context::steps_per_reduction);
    exit_reason_ = accepted.exit_reason;
    reply_ = accepted.reply;
    if (!accepted.long_rpcs.empty()) [[unlikely]]
        postpone(accepted.long_rpcs);
}

void SignalIntake::handle_before_resuming(const Inbox::Batch& batch) {
    is_before_resuming_ = true;
    handle(batch);
    is_before_resuming_ = false;
}

// The oldest request is answered now if a slice is beginning. Otherwise this slice is charged in
// full, so that the next begins soon. The other requests go back to the inbox in order, behind any
// that another scheduler has sent meanwhile.
void SignalIntake::postpone(std::span<const Term> requests) {
    const bool is_due = machine_.process().rpc_cooldown == RpcCooldown::none;
    if (is_due && is_before_resuming_ && !is_told_to_exit()) {
        long_request_ = requests.front();
        requests = requests.subspan(1);
    } else if (is_due) {
        machine_.charge(machine_.slice_reductions() * Context::steps_per_reduction);
    }
    for (const Term request : requests) LongRpcRequest(request).put_back(machine_);
}

// It also keeps what freezing overwrites of the state in which the process was parked.
class SignalIntake::AnswerJob final : public DirtyJob {
public:
    AnswerJob(const Process& process, LongRpcRequest request, Term begun, Term reply)
        : request_(request),
          begun_(begun),
          own_reply_(reply),
          saved_x_(process.saved_x),
          last_job_(process.dirty_job) {}

    void run(Machine& machine) override {
        const Uncharged uncharged(machine);
        const Context::Scratch scratch(machine);
        machine.signals().is_handling_ = true;
        prepared_signal = request_.finish(machine, machine.worker().blocks(), begun_);
        machine.signals().is_handling_ = false;
    }

    const Word* resume(Machine& machine) override {
        Process& process = machine.process();
        machine.host().deliver(request_.asker(), std::exchange(machine.prepared_signal, nullptr));
        machine.request_safe_point();
        machine.signals().reply_ = own_reply_;
        process.set_state(ProcessState::woken);
        process.rpc_cooldown = RpcCooldown::first;
        process.saved_x = saved_x_;
        process.dirty_job = last_job_;
        return continue_after_signals(machine);
    }

private:
    LongRpcRequest request_;
    Term begun_;
    Term own_reply_;
    std::uint16_t saved_x_;
    DirtyJobKind last_job_;
};

const Word* SignalIntake::answer_on_dirty_thread() {
    JOIST_ASSERT(has_long_request() && !is_told_to_exit());
    const Uncharged uncharged(machine_);
    const LongRpcRequest request(std::exchange(long_request_, Term::none()));
    is_handling_ = is_before_resuming_ = true;
    const Term begun = request.begin(machine_);
    is_handling_ = is_before_resuming_ = false;
    auto job = std::make_unique<AnswerJob>(machine_.process(), request, begun, reply_);
    job->is_own_work = false;
    return freeze_for(machine_, std::move(job));
}

}  // namespace joist
