#include "ports/drivers/stream_port.hpp"

#include "vm/assert.hpp"
#include "vm/signals/suspension.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bytes.hpp"

namespace joist {
namespace {

constexpr std::size_t bytes_per_read = std::size_t{64} << 10;
// After this many reads, other tasks have their turn.
constexpr int reads_per_run = 4;

}  // namespace

void StreamPort::become_ready(unsigned readiness) {
    may_read_ |= (readiness & Reactor::readable) != 0;
    may_write_ |= (readiness & Reactor::writable) != 0;
    has_hung_up_ |= (readiness & Reactor::hung_up) != 0;
    // TLS may have to write in order to read, and the other way round.
    if (channel() != nullptr && !channel()->reads_all()) may_read_ = may_write_ = true;
}

// Passes whole packets to the driver, and gives the bytes that are left.
std::string_view StreamPort::hand_over(std::string_view bytes) {
    while (!bytes.empty() && wants_input()) {
        const std::size_t used = consume(bytes);
        JOIST_ASSERT(used <= bytes.size());
        if (used == 0) break;
        bytes.remove_prefix(used);
    }
    return bytes;
}

void StreamPort::pump_input() {
    if (port_host().is_stopping()) return;
    const auto use_buffer = [this] {
        input_.take(input_.size() - hand_over(input_.view()).size());
    };
    use_buffer();
    for (int reads = 0; may_read_ && !has_input_ended && wants_input() && channel() != nullptr;
         ++reads) {
        if (reads == reads_per_run) return run_again();
        std::array<char, bytes_per_read> room;
        const Transfer got = channel()->read(room);
        if (got.error == EAGAIN) {
            may_read_ = false;
        } else if (got.bytes == 0) {
            has_input_ended = true;
            end_input(got.error, std::exchange(input_, {}).view());
        } else {
            bytes_in += got.bytes;
            // More bytes would make it ready again, but an end that has come already would not.
            may_read_ = got.bytes == room.size() || has_hung_up_ || !channel()->reads_all();
            const std::string_view bytes(room.data(), got.bytes);
            const bool had_some = !input_.empty();
            input_.add(had_some ? bytes : hand_over(bytes));
            if (had_some) use_buffer();
        }
    }
}

bool StreamPort::discard_input(Channel& from) {
    input_.clear();
    std::array<char, bytes_per_read> room;
    for (int reads = 0; reads < reads_per_run; ++reads) {
        if (from.read(room).bytes == 0) return reads != 0;
    }
    run_again();
    return true;
}

ByteQueue StreamPort::take_input() {
    may_read_ = true;
    return std::exchange(input_, {});
}

// Writes what the channel will take now, and gives the bytes that are left.
std::string_view StreamPort::write_some(std::string_view bytes) {
    while (!bytes.empty() && may_write_ && output_error_ == 0 && channel() != nullptr) {
        const Transfer put = channel()->write(bytes);
        JOIST_ASSERT(put.bytes <= bytes.size());
        bytes_out += put.bytes;
        bytes.remove_prefix(put.bytes);
        if (put.error == EAGAIN) may_write_ = false;
        if (put.error != EAGAIN) output_error_ = put.error;
    }
    return bytes;
}

void StreamPort::pump_output() {
    const std::size_t written = output_.size() - write_some(output_.view()).size();
    output_.take(written);
    if (output_error_ != 0) return fail_output(std::exchange(output_error_, 0));
    if (output_.size() <= watermarks.low) {
        for (Sender& sender : std::exchange(senders_, {})) release(sender, sender.value);
    }
    if (output_.empty()) end_output();
}

int StreamPort::queue_output(Term iodata, packet::Type type) {
    const std::size_t header = type == packet::Type::four  ? 4
                               : type <= packet::Type::two ? static_cast<std::size_t>(type)
                                                           : 0;
    was_full_ = is_full();
    const auto put = [this](std::string_view bytes) {
        output_.add(output_.empty() && !delays_output ? write_some(bytes) : bytes);
    };
    const bool is_flat = header == 0 && bits::is_binary(iodata);
    if (!has_room_for(iodata, is_flat ? 1 : 2)) return ENOMEM;
    if (is_flat) {
        put(Bytes(iodata).text());
        return 0;
    }
    std::string bytes(header, '\0');
    if (!append_iodata(bytes, iodata)) return EINVAL;
    std::size_t length = bytes.size() - header;
    for (std::size_t i = header; i > 0; --i, length >>= 8) bytes[i - 1] = static_cast<char>(length);
    if (header != 0 && length != 0) return EMSGSIZE;
    put(bytes);
    return 0;
}

// The write that fills the queue goes on, since its process may be the one that has to read. A
// sender whose bytes could not be written waits too, to hear why.
Term StreamPort::when_room(Caller caller, Term value, Term timeout) {
    if ((!was_full_ && output_error_ == 0) || !caller.is_waiting()) return value;
    const MonitorSettings watching = host().shared().system_monitor.get();
    if (watching.busy_port && watching.monitor != caller.pid && output_error_ == 0) {
        const Term report =
            arena().tuple({"monitor"_atom, caller.pid.term(), "busy_port"_atom, id});
        host().deliver(watching.monitor, host().make_signal(SignalKind::message, report));
    }
    set_timer(caller, timeout);
    const bool suspends = output_error_ == 0 && (suspends_first_sender() || !senders_.empty());
    if (suspends) suspend_writer(host(), caller.pid, id);
    senders_.push_back({caller, value, suspends});
    return Term::none();
}

void StreamPort::release(Sender& sender, Term value) {
    if (sender.is_suspended) resume_writer(host(), sender.caller.pid, id);
    answer(sender.caller, value);
}

void StreamPort::release_senders(Term value) {
    for (Sender& sender : std::exchange(senders_, {}))
        release(sender, value.is_value() ? value : sender.caller.if_closed);
}

void StreamPort::drop_output(Term value) {
    if (is_winding_up_ && !output_.empty()) report_loss(output_.size());
    output_.clear();
    release_senders(value);
}

// A reader that is gone by the first try was either in this VM or left while the program ran.
// Neither is a failure of the program's end.
void StreamPort::wind_up() {
    close_quietly();
    may_write_ = true;
    if (!output_.empty()) pump_output();
    is_winding_up_ = true;
}

void StreamPort::time_out(TimerId timer) {
    const auto late = std::ranges::find(senders_, timer,
                                        [](const Sender& sender) { return sender.caller.timer; });
    if (late == senders_.end()) return;
    release(*late, error_term(arena(), "timeout"_atom));
    senders_.erase(late);
    time_out_sender();
}

}  // namespace joist
