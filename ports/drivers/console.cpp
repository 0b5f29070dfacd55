#include "ports/drivers/console.hpp"

#include "vm/assert.hpp"
#include "vm/signals/suspension.hpp"
#include "vm/term/bits.hpp"

namespace joist {

void Console::accept(const Signal& signal, PortHost& host) {
    // Programs reach it only through the natives of `console`.
    if (signal.kind == SignalKind::port_call) host.reply(Pid(signal.term[0]), signal.term[2]);
    if (signal.kind == SignalKind::port_command)
        bits::append_bytes(gathered_, bits::view(signal.term));
    if (signal.kind == SignalKind::port_sync) {
        waiting_.emplace_back(signal.term[0], signal.term[1]);
        suspend_writer(host.host(), Pid(signal.term[0]), id);
    }
    if (signal.kind == SignalKind::port_event)
        finish_write(static_cast<int>(signal.term.small_value()));
}

void Console::finish_write(int error) {
    JOIST_ASSERT(writing_ != 0 && writing_ <= queued_bytes);
    queued_bytes.fetch_sub(std::exchange(writing_, 0), std::memory_order_relaxed);
    if (error == 0) return;
    error_ = {error, std::generic_category()};
    is_closed.store(true, std::memory_order_relaxed);
}

std::size_t Console::run(const Signal* signals, PortHost& host) {
    for (; signals != nullptr; signals = signals->following()) accept(*signals, host);
    if (error_) gathered_.clear();
    if (writing_ + gathered_.size() <= busy_bytes / 2) {
        for (const auto& [pid, value] : std::exchange(waiting_, {})) {
            resume_writer(host.host(), pid, id);
            host.reply(pid, value);
        }
    }
    if (writing_ != 0 || gathered_.empty()) return 0;
    writing_ = gathered_.size();
    host.reactor().write(
        stream_, std::exchange(gathered_, {}),
        [this, &host](std::error_code error) { host.notify(*this, Term::small(error.value())); });
    return writing_;
}

}  // namespace joist
