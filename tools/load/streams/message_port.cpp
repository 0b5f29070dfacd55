#include "tools/load/streams/message_port.hpp"

#include "tools/load/http/wakeup.hpp"

namespace joist::load {

// A deadline is checked only after a read, since the delay may have been the generator's own.
void MessagePort::time_out(TimerId timer) {
    alarm_.note_timeout(timer);
    events_ |= Reactor::readable;
}

void MessagePort::proceed() {
    std::unique_lock lock(connection_->mutex);
    if (const unsigned readiness = std::exchange(events_, 0) & ~StreamConnection::has_news)
        note_events(readiness);
    const Traffic before = connection_->traffic;
    const bool goes_on = transfer();
    bytes_in += connection_->traffic.bytes_received - before.bytes_received;
    bytes_out += connection_->traffic.bytes_sent - before.bytes_sent;
    const Pid waiter = take_waiter();
    lock.unlock();
    if (waiter != Pid::nobody()) wake(host(), waiter);
    if (!goes_on) close();
}

void MessagePort::shut() {
    std::unique_lock lock(connection_->mutex);
    disconnect();
    for (const std::shared_ptr<MessageStream>& stream : connection_->streams)
        stream->finish({"connection_closed", now()});
    const Pid waiter = take_waiter();
    lock.unlock();
    if (waiter != Pid::nobody()) wake(host(), waiter);
    alarm_.cancel(host());
    is_finished = true;
}

// Enforces the deadline of the wait, and drops the streams that both sides are done with. Gives the
// process to wake, or nobody.
Pid MessagePort::take_waiter() {
    Pid waiter = Pid::nobody();
    for (const std::shared_ptr<MessageStream>& stream : connection_->streams) {
        if (stream->awaited == Awaited::nothing) continue;
        // A message that has come may not match, so the deadline of its wait still runs.
        const bool may_go_on = stream->awaited == Awaited::message || !stream->outcome();
        if (may_go_on && !stream->timed_out && !stream->end) {
            const Instant time = now();
            if (time >= stream->deadline) stream->timed_out = time;
            if (!stream->timed_out) run_by(stream->deadline);
        }
        if (stream->outcome()) waiter = std::exchange(connection_->waiter, Pid::nobody());
    }
    std::erase_if(connection_->streams, [](const auto& stream) { return stream->end.has_value(); });
    return waiter;
}

void MessagePort::note_sending(Transport& transport) {
    constexpr unsigned sends_between_moves = 16;
    if (++sends_ % sends_between_moves == 0) transport.follow(port_host().reactor(), id);
}

bool MessagePort::open_for(Transport& transport, MessageStream& stream) {
    const Transport::Opening opening =
        transport.open(connection_->endpoint, port_host(), id, stream.deadline, stream.clock);
    if (!opening.cause.empty()) stream.finish({opening.cause, now()});
    if (opening.cause.empty() && !opening.is_open) run_by(opening.next_try);
    return opening.is_open;
}

}  // namespace joist::load
