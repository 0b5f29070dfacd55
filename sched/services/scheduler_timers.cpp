#include "sched/services/scheduler_timers.hpp"

#include "sched/state/delivery.hpp"
#include "vm/assert.hpp"

namespace joist {
namespace {

// More timers than this wait for the next step, so that a burst cannot hold up everything else.
constexpr std::size_t most_timers_per_step = 256;

}  // namespace

SchedulerTimers::~SchedulerTimers() {
    own_.timers.discard_until([](const Timer&) { return false; },
                              [this](const Timer& timer) { discard_timer(own_, timer); });
}

TimerId SchedulerTimers::start_timer(const Timer& timer) {
    JOIST_ASSERT(!timer.to.is_on_heap());
    if (own_.observer != nullptr) [[unlikely]]
        own_.observer->note_timer_started();
    return own_.timers.start(
        timer, [this](const Timer& other) { return has_receiver(own_.runtime, other); },
        [this](const Timer& other) { discard_timer(own_, other); });
}

// The id comes from a reference that the program gave, which need not be a timer's.
Timers* SchedulerTimers::timers_of(TimerId timer) const {
    const std::size_t index = Timers::scheduler_of(timer);
    if (index == own_.index) return &own_.timers;
    const std::span<SchedulerState* const> all = own_.runtime.scheduler_states();
    return index < all.size() ? &all[index]->timers : nullptr;
}

std::optional<Instant> SchedulerTimers::read_timer(TimerId timer, ReferenceId owner) {
    Timers* timers = timers_of(timer);
    const std::optional<Timer> found =
        timers != nullptr ? timers->read(timer, owner) : std::nullopt;
    return found && has_receiver(own_.runtime, *found) ? std::optional(found->deadline)
                                                       : std::nullopt;
}

std::optional<Instant> SchedulerTimers::cancel_timer(TimerId timer, ReferenceId owner) {
    Timers* timers = timers_of(timer);
    const std::optional<Timer> cancelled =
        timers != nullptr ? timers->cancel(timer, owner) : std::nullopt;
    if (!cancelled) return std::nullopt;
    discard_timer(own_, *cancelled);
    return has_receiver(own_.runtime, *cancelled) ? std::optional(cancelled->deadline)
                                                  : std::nullopt;
}

void SchedulerTimers::fire_due() {
    is_behind_ = own_.timers.fire_due(own_.reactor->now(), most_timers_per_step,
                                      [this](TimerId id, const Timer& timer) { fire(id, timer); });
}

void SchedulerTimers::fire_due_for_ports(Instant now) {
    JOIST_ASSERT(own_.runtime.is_stopping());
    own_.timers.fire_due(now, SIZE_MAX, [this](TimerId id, const Timer& timer) {
        timer.to.is_port() ? fire(id, timer) : discard_timer(own_, timer);
    });
}

void SchedulerTimers::fire(TimerId id, const Timer& timer) {
    if (own_.observer != nullptr) [[unlikely]]
        own_.observer->note_timer_fired(timer.deadline);
    const std::optional<Pid> to = addressee_of(own_.runtime, timer);
    if (!to) return discard_timer(own_, timer);
    const Term id_term = Term::from_size(static_cast<std::size_t>(id));
    deliver_signal(own_, *to,
                   timer.signal != nullptr ? timer.signal
                                           : own_.host.make_signal(SignalKind::timeout, id_term));
}

}  // namespace joist
