#include "tools/debugger/pausable_reactor.hpp"

#include <algorithm>
#include <utility>

#include "vm/assert.hpp"

namespace joist::debugger {

PausableReactor::PausableReactor(std::unique_ptr<Reactor> real, ProgramOutput& output,
                                 std::function<void()> after_sleep)
    : real_(std::move(real)),
      output_(output),
      after_sleep_(std::move(after_sleep)),
      stopped_at_(real_->now()) {
    real_->on_ready = [this](Term port, unsigned readiness) { on_ready(port, readiness); };
}

void PausableReactor::stop_clock() {
    const std::lock_guard lock(clock_mutex_);
    JOIST_ASSERT(!stopped_at_);
    stopped_at_ = real_->now();
}

void PausableReactor::start_clock() {
    const std::lock_guard lock(clock_mutex_);
    JOIST_ASSERT(stopped_at_.has_value());
    lag_ += real_->now() - *std::exchange(stopped_at_, std::nullopt);
}

Instant PausableReactor::now() {
    const std::lock_guard lock(clock_mutex_);
    return stopped_at_.value_or(real_->now()) - lag_;
}

void PausableReactor::sleep(std::optional<Instant> deadline) {
    if (deadline) {
        const std::lock_guard lock(clock_mutex_);
        *deadline = std::min(*deadline, Instant::max() - lag_) + lag_;
    }
    real_->sleep(deadline);
    after_sleep_();
}

// The bytes are written at once, so that they stay in order with what the debugger writes. An empty
// write then completes as the port expects, in a later poll or sleep.
void PausableReactor::write(Stream stream, std::string bytes, Completion completion) {
    const std::error_code error = output_.write(stream, bytes);
    real_->write(stream, "",
                 [error, done = std::move(completion)](std::error_code /*none*/) { done(error); });
}

}  // namespace joist::debugger
