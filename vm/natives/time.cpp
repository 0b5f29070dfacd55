// Clocks and timers.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/context.hpp"
#include "vm/natives/default_argument.hpp"
#include "vm/proc/host.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

using std::chrono::milliseconds;

constexpr std::int64_t native_per_second = 1'000'000'000;

// Parts per second, or none().
Term resolution_of(Term unit) {
    if (unit == "second"_atom) return Term::small(1);
    if (unit == "millisecond"_atom) return Term::small(1000);
    if (unit == "microsecond"_atom) return Term::small(1'000'000);
    if (unit == "nanosecond"_atom || unit == "native"_atom) return Term::small(native_per_second);
    return unit.is_size() && unit != Term::small(0) ? unit : Term::none();
}

Result in_unit(Context& context, Duration time, Term unit) {
    const Term resolution = resolution_of(unit);
    if (!resolution.is_value()) return context.badarg();
    if (native_per_second % resolution.small_value() == 0) {
        return number::from_int64(context.heap(),
                                  time.count() / (native_per_second / resolution.small_value()));
    }
    Arena& heap = context.heap();
    const Term scaled = number::multiply(heap, number::from_int64(heap, time.count()), resolution);
    return number::quotient(heap, scaled, Term::small(native_per_second));
}

Result monotonic_time(Context& context, Args args) {
    return in_unit(context, context.host().now().time_since_epoch(), args[0]);
}

Result system_time(Context& context, Args args) {
    return in_unit(context, context.host().wall_time().time_since_epoch(), args[0]);
}

template <bool tagged>
Result start_timer(Context& context, Args args) {
    if (!is_timeout(args[0]) || !(args[1].is_pid() || args[1].is_atom())) return context.badarg();
    Host& host = context.host();
    const Instant deadline = host.now() + milliseconds(args[0].small_value());
    const ReferenceId id = host.new_reference();
    const Term reference = make_reference(context.heap(), id);
    const Term message =
        tagged ? context.heap().tuple({"timeout"_atom, reference, args[2]}) : args[2];
    const TimerId timer =
        host.start_timer(deadline, args[1], host.make_signal(SignalKind::message, message), id);
    return make_reference(context.heap(), id, static_cast<std::uint64_t>(timer));
}

template <auto look_up>
Result time_left(Context& context, Args args) {
    if (!args[0].is_reference()) return context.badarg();
    Host& host = context.host();
    const std::optional<Instant> deadline =
        (host.*look_up)(TimerId{reference_note(args[0])}, reference_id(args[0]));
    if (!deadline) return "false"_atom;
    return Term::small(
        std::max(std::chrono::ceil<milliseconds>(*deadline - host.now()), {}).count());
}

Result sleep(Context& context, Args args) {
    if (args[0] == "infinity"_atom) return Context::await();
    if (!is_timeout(args[0])) return context.error("timeout_value"_atom);
    Host& host = context.host();
    host.start_timer(host.now() + milliseconds(args[0].small_value()), context.process().pid.term(),
                     host.make_signal(SignalKind::reply, "ok"_atom), ReferenceId::none);
    return Context::await();
}

using enum NativeKind;
constexpr auto table = std::to_array<Native>({
    {"erlang", "monotonic_time", 0, effect, with_default<monotonic_time, "native"_atom, 0>,
     "Nanoseconds on a clock that never goes back."},
    {"erlang", "monotonic_time", 1, effect, monotonic_time,
     "As `monotonic_time/0`, in `second`, `millisecond`, `microsecond`, `nanosecond` or parts of a "
     "second."},
    {"erlang", "system_time", 0, effect, with_default<system_time, "native"_atom, 0>,
     "Nanoseconds since 1970."},
    {"erlang", "system_time", 1, effect, system_time, "As `system_time/0`, in a unit."},
    {"erlang", "send_after", 3, effect, start_timer<false>,
     "After some milliseconds, sends a pid or a name a message; gives the timer's reference."},
    {"erlang", "start_timer", 3, effect, start_timer<true>,
     "As `send_after/3`, but the message is `{timeout, Reference, Message}`."},
    {"erlang", "cancel_timer", 1, effect, time_left<&Host::cancel_timer>,
     "Stops a timer; gives the milliseconds that were left, or `false` if it was not running."},
    {"erlang", "read_timer", 1, effect, time_left<&Host::read_timer>,
     "The milliseconds left on a timer, or `false`."},
    {"timer", "sleep", 1, effect, sleep, "Waits for some milliseconds, or for `infinity`."},
});

}  // namespace

Table time_table() { return table; }

}  // namespace joist::natives
