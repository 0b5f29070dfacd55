// A process. Any thread may use its inbox, `pid`, `state()` and its other atomics; all else is for
// the one scheduler that has it: the one whose queue it is in, or that is running it.
#pragma once

#include <atomic>
#include <memory>

#include "vm/assert.hpp"
#include "vm/proc/extension.hpp"
#include "vm/proc/mailbox.hpp"
#include "vm/proc/stack.hpp"
#include "vm/proc/task.hpp"

namespace joist {

// Names a timer. It fits a small integer, so that a signal can carry it as a term.
enum class TimerId : std::uint64_t { none };

enum class ProcessState : std::uint8_t {
    free,  // not launched yet, or ended
    runnable,
    waiting,
    running,
    woken,  // handling its signals, after which it may or may not run
    exiting,
    garbing,
    suspended,
    dirty,  // frozen for a DirtyJob other than a collection
};

// Indexed by ProcessState.
inline constexpr std::array state_names{
    "free"_atom,    "runnable"_atom,           "waiting"_atom,   "running"_atom, "running"_atom,
    "exiting"_atom, "garbage_collecting"_atom, "suspended"_atom, "running"_atom};

// Why a process has gone to a dirty thread. The mark stays until its next slice has acted on it.
enum class DirtyJobKind : std::uint8_t {
    none,
    mid_instruction,  // it comes back still frozen, for DirtyJob::resume()
    compute,          // for a native that has yielded; it comes back parked, as after a collection
    load_module,      // by a DirtyCall, so the process itself stays
    collect_young,
    collect_all
};

// After a dirty thread has answered a LongRpc for it, a process gets one slice in which it answers
// no other, so that a stream of them cannot starve it. If a collection on a dirty thread cuts that
// slice short, it gets a second.
enum class RpcCooldown : std::uint8_t { none, first, second };

class Process : public Task {
public:
    explicit Process(Pid own) : Task(Priority::normal), pid(own) {}

    // Setting it publishes the rest of the process to an Inspection.
    ProcessState state() const { return state_.load(std::memory_order_acquire); }
    void set_state(ProcessState state) { state_.store(state, std::memory_order_release); }
    bool is_suspended() const {
        return extension_ != nullptr && !extension_->suspensions.suspended_by.empty();
    }
    // Whether it ended its last slice waiting, and none of the signals that it has accepted ends
    // that.
    bool is_left_waiting() const {
        return is_waiting && (is_in_dirty_call || !(has_wake_event || timed_out));
    }

    ProcessExtension& extension() {
        if (extension_ == nullptr) extension_ = std::make_unique<ProcessExtension>();
        return *extension_;
    }
    Links& links() { return extension().links; }
    Monitors& monitors() { return extension().monitors; }
    Suspensions& suspensions() { return extension().suspensions; }
    PendingWork& pending() { return extension().pending; }
    Attachments& attachments() { return extension().attachments; }
    Accounting& accounting() { return extension().accounting; }
    // Null if the process has never needed it. Each accessor above allocates it.
    ProcessExtension* extension_if_any() const { return extension_.get(); }

    const ProcessSettings& settings() const {
        static constexpr ProcessSettings usual;
        return extension_ != nullptr ? extension_->settings : usual;
    }

    // Has a new process inherit from its parent. `function` is what it was started on.
    void descend_from(const Process& starter, const FunctionName* function) {
        parent = starter.pid;
        group_leader = starter.group_leader;
        initial_call = function;
    }

    // The top frame of a parked process.
    Term* parked_fp() const {
        JOIST_ASSERT(saved_x <= stack.depth());
        return stack.base() + stack.depth() - saved_x;
    }

    // Frees all that the process holds, its inbox aside.
    void release(BlockCache& blocks) {
        mailbox.release(blocks);
        heap.release(blocks);
        stack.release(blocks);
        if (extension_ == nullptr) return;
        if (extension_->pending.job != nullptr)
            Signal::destroy_chain(extension_->pending.job->prepared_signal, blocks);
        if (is_in_dirty_call) {
            extension_->pending.dirty_call->is_cancelled = true;
        } else if (extension_->pending.dirty_call != nullptr) {
            Signal::destroy_chain(extension_->pending.dirty_call->prepared_signal, blocks);
        }
        for (const auto& [to, signal] : extension_->pending.exit_signals) signal->destroy(blocks);
        extension_.reset();
    }

    bool traps_exits = false;
    // Since the receive last found nothing, or a native began to wait, the process has accepted a
    // message or something else that such a native may be waiting for.
    bool has_wake_event = false;
    bool timed_out = false;
    bool is_waiting = false;  // as it ended its last slice
    // While parked: how many X registers lie on top of the stack.
    std::uint16_t saved_x = 0;

    const Pid pid;
    Pid parent = Pid::nobody();
    Pid group_leader = Pid::nobody();  // stands for `user`, which starts when it is first needed
    const FunctionName* initial_call = nullptr;
    const Word* resume_at = nullptr;
    std::int64_t reductions = 0;
    TimerId receive_timer = TimerId::none;
    Term dictionary = Term::nil();  // a map, once anything is put
    Mailbox mailbox;
    [[no_unique_address]] Heap heap;
    // These small fields fill the padding at the end of `heap`, and so add nothing to the size.
    bool is_in_dirty_call : 1 = false;  // until it accepts the outcome
    bool was_started_on_fun : 1 = false;
    bool wants_full_collection : 1 = false;
    RpcCooldown rpc_cooldown : 2 = RpcCooldown::none;
    DirtyJobKind dirty_job = DirtyJobKind::none;
    // The compiler may test neighbouring fields with one wide load, which must not cover a field
    // that other threads write. So the atomics have four aligned bytes to themselves.
    alignas(4) std::atomic<bool> is_named = false;  // see Registry
    std::atomic<std::uint8_t> replies_taken = 0;    // wraps round; see ProcessService::elevate()

private:
    std::atomic<ProcessState> state_ = ProcessState::free;

public:
    Stack stack;

private:
    std::unique_ptr<ProcessExtension> extension_;
};

}  // namespace joist
