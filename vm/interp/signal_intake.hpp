// Takes the running process's signals from its inbox, has them handled (vm/signals/incoming.hpp),
// and keeps what the interpreter must act on: an order to exit, a reply that a native awaits, or a
// request whose answer is too long for a scheduler. Only the thread that runs the process touches
// it, and it is empty between slices.
#pragma once

#include <span>
#include <utility>

#include "vm/proc/process.hpp"

namespace joist {

class Machine;

class SignalIntake {
public:
    explicit SignalIntake(Machine& machine) : machine_(machine) {}

    // Handles whatever has come to the running process.
    void accept(Process& process) {
        if (!process.inbox.has_signals()) return;
        const Inbox::Batch batch = process.inbox.take_all();
        if (batch.only_messages) [[likely]]
            return add_messages(process, batch);
        handle(batch);
    }
    static void add_messages(Process& process, const Inbox::Batch& batch) {
        JOIST_ASSERT(batch.only_messages && !effort::is_restartable());
        process.mailbox.append(batch.first, batch.last, batch.count);
        process.has_wake_event = true;
    }
    // As a slice begins. Only then can the process be frozen to answer a long request.
    void handle_before_resuming(const Inbox::Batch& batch);

    bool is_handling() const { return is_handling_; }
    // Whether the process is handling signals while it is still where it was parked.
    bool is_before_resuming() const { return is_before_resuming_; }

    bool is_told_to_exit() const { return exit_reason_.is_value(); }
    // Each gives none() if there is none.
    Term take_exit_reason() { return std::exchange(exit_reason_, Term::none()); }
    Term take_reply() { return std::exchange(reply_, Term::none()); }

    bool has_long_request() const { return long_request_.is_value(); }
    // Ends the slice. The next one goes on as if the signals had just been handled.
    const Word* answer_on_dirty_thread();

    // Forgets what was meant for a process that has ended or is being frozen.
    void reset() { exit_reason_ = reply_ = Term::none(); }
    bool is_idle() const {
        return !is_handling_ && !is_before_resuming_ && !is_told_to_exit() && !has_long_request();
    }

private:
    class AnswerJob;

    void handle(const Inbox::Batch& batch);
    void postpone(std::span<const Term> requests);

    Machine& machine_;
    bool is_handling_ = false;
    bool is_before_resuming_ = false;
    Term exit_reason_ = Term::none();
    Term reply_ = Term::none();
    Term long_request_ = Term::none();
};

}  // namespace joist
