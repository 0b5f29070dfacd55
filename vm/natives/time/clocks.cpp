// Clocks, and numbers that only go up.
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/natives/time/timestamp.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

constexpr std::int64_t million = 1'000'000;
constexpr std::int64_t native_per_second = 1000 * million;

// Parts per second, or none().
Term resolution_of(Term unit) {
    if (unit == "second"_atom || unit == "seconds"_atom) return Term::small(1);
    if (unit == "millisecond"_atom || unit == "milli_seconds"_atom) return Term::small(1000);
    if (unit == "microsecond"_atom || unit == "micro_seconds"_atom) return Term::small(million);
    if (unit == "nanosecond"_atom || unit == "nano_seconds"_atom || unit == "native"_atom ||
        unit == "perf_counter"_atom) {
        return Term::small(native_per_second);
    }
    return unit.is_integer() && !integer::is_negative(unit) && unit != Term::small(0)
               ? unit
               : Term::none();
}

// Rounds down.
Result convert(Context& context, Args args) {
    const Term from = resolution_of(args[1]);
    const Term to = resolution_of(args[2]);
    if (!args[0].is_integer() || !from.is_value() || !to.is_value()) return context.badarg();
    Arena& heap = context.heap();
    Term scaled = number::multiply(heap, args[0], to);
    if (scaled.is_value() && integer::is_negative(scaled)) {
        scaled = number::subtract(heap, scaled, number::subtract(heap, from, Term::small(1)));
    }
    return context.checked(scaled.is_value() ? number::quotient(heap, scaled, from) : scaled);
}

using Clock = Duration (*)(Host&);

Duration monotonic(Host& host) { return host.now().time_since_epoch(); }
Duration offset(Host& host) { return host.shared().time_offset; }
Duration erlang_time(Host& host) { return monotonic(host) + offset(host); }
Duration os_time(Host& host) { return host.system().wall_time().time_since_epoch(); }

template <Clock clock>
Result read_clock(Context& context, Args args) {
    const std::int64_t time = clock(context.host()).count();
    const Term resolution = resolution_of(args[0]);
    if (time >= 0 && resolution.is_small() && native_per_second % resolution.small_value() == 0) {
        return number::from_int64(context.heap(),
                                  time / (native_per_second / resolution.small_value()));
    }
    return convert(
        context,
        std::array{number::from_int64(context.heap(), time), "native"_atom, args[0]}.data());
}

template <Clock clock>
constexpr NativeBody read_native = with_default<read_clock<clock>, "native"_atom, 0>;

template <Clock clock>
Result timestamp(Context& context, Args /*args*/) {
    return make_timestamp(context.heap(), clock(context.host()).count() / 1000);
}

Result now(Context& context, Args /*args*/) {
    std::atomic<std::int64_t>& last = context.host().shared().last_now;
    const std::int64_t micros = erlang_time(context.host()).count() / 1000;
    std::int64_t seen = last.load();
    while (!last.compare_exchange_weak(seen, std::max(micros, seen + 1))) {
    }
    return make_timestamp(context.heap(), std::max(micros, seen + 1));
}

Result unique_integer(Context& context, Args args) {
    bool is_monotonic = false;
    const bool is_valid = each_of(args[0], [&is_monotonic](Term option) {
        is_monotonic |= option == "monotonic"_atom;
        return option == "monotonic"_atom || option == "positive"_atom;
    });
    if (!is_valid) return context.badarg();
    Host& host = context.host();
    return is_monotonic ? Term::small(++host.shared().last_unique_integer)
                        : Term::from_size(static_cast<std::uint64_t>(host.new_reference()));
}

using enum NativeKind;
constexpr auto clocks_natives = std::to_array<Native>({
    {"erlang:monotonic_time() -> Nanoseconds", effect, read_native<monotonic>,
     "Reads a clock that never goes back."},
    {"erlang:monotonic_time(Unit) -> Time", effect, read_clock<monotonic>,
     "Reads a clock that never goes back, in `second`, `millisecond`, `microsecond`, "
     "`nanosecond`, `native` or a number of parts per second."},
    {"erlang:system_time() -> Nanoseconds", effect, read_native<erlang_time>,
     "Returns the time since 1970. It does not jump if the machine's clock is set."},
    {"erlang:system_time(Unit) -> Time", effect, read_clock<erlang_time>,
     "Returns the time since 1970 in `Unit`. It does not jump if the machine's clock is set."},
    {"erlang:time_offset() -> Nanoseconds", effect, read_native<offset>,
     "Returns the system time minus the monotonic time, which never changes."},
    {"erlang:time_offset(Unit) -> Offset", effect, read_clock<offset>,
     "Returns the system time minus the monotonic time, in `Unit`."},
    {"erlang:timestamp() -> {MegaSeconds, Seconds, MicroSeconds}", effect, timestamp<erlang_time>,
     "Returns the system time, since 1970, in three parts."},
    {"erlang:now() -> {MegaSeconds, Seconds, MicroSeconds}", effect, now,
     "Returns the system time in three parts, and never the same value twice."},
    {"erlang:convert_time_unit(Time, FromUnit, ToUnit) -> Converted", pure, convert,
     "Converts `Time` from one time unit to another, rounding down."},
    {"erlang:unique_integer() -> Integer", effect, with_default<unique_integer, Term::nil(), 0>,
     "Returns a positive integer that it has not returned before."},
    {"erlang:unique_integer(Options) -> Integer", effect, unique_integer,
     "Returns a positive integer that no call with the same options has returned. With "
     "`monotonic` each is greater than the last; `positive` changes nothing."},
    {"os:system_time() -> Nanoseconds", effect, read_native<os_time>,
     "Returns the time since 1970 by the machine's clock, which may jump."},
    {"os:system_time(Unit) -> Time", effect, read_clock<os_time>,
     "Returns the time since 1970 by the machine's clock, in `Unit`."},
    {"os:timestamp() -> {MegaSeconds, Seconds, MicroSeconds}", effect, timestamp<os_time>,
     "Returns the time since 1970 by the machine's clock, in three parts."},
    {"os:perf_counter() -> Nanoseconds", effect, read_native<monotonic>,
     "Reads the monotonic clock, for timing code."},
    {"os:perf_counter(Unit) -> Time", effect, read_clock<monotonic>,
     "Reads the monotonic clock in `Unit`, for timing code."},
});

}  // namespace

NativeGroup groups::clocks() { return {"Time", clocks_natives}; }

}  // namespace joist::natives
