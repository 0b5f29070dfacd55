#include "tools/load/streams/message_stream.hpp"

#include <utility>

#include "tools/load/metrics/error_causes.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

// What was on its way when the port stopped reading still comes. A whole window of the shortest
// messages fits in this, but compression, or a long id in every event, can make far more of one.
constexpr std::size_t most_bytes_after_pause = std::size_t{128} << 20;

// An empty message takes memory too.
std::size_t held_size(const StreamMessage& message) {
    return sizeof message + message.data.size() + message.event.size() + message.id.size();
}

}  // namespace

void MessageStream::begin_wait(Awaited what, Instant until) {
    awaited = what;
    deadline = until;
    timed_out.reset();
    ponged.reset();
}

// When the awaited thing came, if it has.
std::optional<Instant> MessageStream::arrival() const {
    switch (awaited) {
    case Awaited::opening: return opened;
    case Awaited::pong: return ponged;
    // Sending is not timed.
    case Awaited::sending: return is_sending ? std::nullopt : std::optional(Instant());
    case Awaited::end:
        return end && end->cause == stream_ended ? std::optional(end->time) : std::nullopt;
    case Awaited::message:
        // Messages that keep coming, and do not match, must not put off the timeout.
        if (has_message() && !drops_earlier &&
            inbox_[next_].arrived <= timed_out.value_or(Instant::max()))
            return inbox_[next_].arrived;
        break;
    case Awaited::nothing: break;
    }
    return std::nullopt;
}

std::optional<WaitOutcome> MessageStream::outcome() const {
    JOIST_ASSERT(awaited != Awaited::nothing);
    if (const std::optional<Instant> time = arrival()) return WaitOutcome{"", *time};
    if (end && end->time <= timed_out.value_or(Instant::max()))
        return WaitOutcome{end->cause, end->time};
    if (timed_out) return WaitOutcome{timeout_cause, *timed_out};
    if (awaited == Awaited::end && is_full())
        return WaitOutcome{"body_too_large", inbox_.back().arrived};
    return std::nullopt;
}

StreamMessage MessageStream::take_message() {
    JOIST_ASSERT(has_message());
    StreamMessage message = std::move(inbox_[next_++]);
    unread_bytes_ -= held_size(message);
    if (!has_message()) {
        drop_messages();
    } else if (2 * next_ > inbox_.size()) {
        inbox_.erase(inbox_.begin(),
                     inbox_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_, 0)));
    }
    return message;
}

// An idle stream keeps room for only a few.
void MessageStream::drop_messages() {
    constexpr std::size_t most_kept = 4;
    inbox_.capacity() > most_kept ? std::vector<StreamMessage>().swap(inbox_) : inbox_.clear();
    next_ = unread_bytes_ = 0;
}

void MessageStream::drop_earlier_messages() {
    if (!std::exchange(drops_earlier, false)) return;
    drop_messages();
    drops_next_ = is_mid_message;
}

void MessageStream::deliver(StreamMessage message) {
    ++received;
    if (std::exchange(drops_next_, false) || end || (discards && awaited != Awaited::message))
        return;
    if (unread_bytes_ > unread_limit + most_message_bytes + most_bytes_after_pause)
        return finish({"body_too_large", message.arrived});
    unread_bytes_ += held_size(message);
    inbox_.push_back(std::move(message));
}

void MessageStream::finish(StreamEnd how) {
    JOIST_ASSERT(!how.cause.empty());
    if (end) return;
    clock.stop(how.time);
    end = std::move(how);
}

}  // namespace joist::load
