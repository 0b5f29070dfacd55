#include "sched/dirty/dirty_queue.hpp"

#include "vm/assert.hpp"

namespace joist {
namespace {

// Far longer than a call that is only reading a disk, and too short for a person to notice.
constexpr std::chrono::milliseconds time_to_count_as_stuck{20};

}  // namespace

void DirtyQueue::push(DirtyTicket ticket) {
    JOIST_ASSERT((ticket.process != nullptr) != (ticket.call != nullptr));
    const std::lock_guard lock(mutex_);
    tickets_.push_back(std::move(ticket));
    call_threads();
}

// One more thread is kept than may work, so that it can notice if all the others are stuck: rule 4.
void DirtyQueue::call_threads() {
    if (tickets_.empty() || is_closed_) return;
    const std::size_t wanted = std::min(tickets_.size(), usual_threads_ - working_ + 1);
    while (threads_ - busy_ < wanted && threads_ < most_threads_ && start_thread &&
           start_thread(threads_)) {
        ++threads_;
    }
    changed_.notify_one();
}

std::optional<DirtyTicket> DirtyQueue::pop() {
    std::unique_lock lock(mutex_);
    while (!is_closed_ && (tickets_.empty() || working_ == usual_threads_))
        tickets_.empty() ? changed_.wait(lock) : await_room(lock);
    if (is_closed_) return std::nullopt;
    DirtyTicket ticket = std::move(tickets_.front());
    tickets_.pop_front();
    ticket.round = round_;
    ++taken_;
    ++working_;
    ++busy_;
    JOIST_ASSERT(working_ <= usual_threads_ && working_ <= busy_ && threads_ <= most_threads_);
    call_threads();
    return ticket;
}

void DirtyQueue::await_room(std::unique_lock<std::mutex>& lock) {
    const std::size_t taken = taken_;
    const auto has_room = [this] { return is_closed_ || working_ < usual_threads_; };
    if (changed_.wait_for(lock, time_to_count_as_stuck, has_room) || taken_ != taken) return;
    ++round_;
    working_ = 0;
}

void DirtyQueue::finish(const DirtyTicket& ticket) {
    const std::lock_guard lock(mutex_);
    JOIST_ASSERT(busy_ != 0 && working_ <= busy_);
    --busy_;
    if (ticket.round == round_) --working_;
}

}  // namespace joist
