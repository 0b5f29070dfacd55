// Dates and times of day: {{Year, Month, Day}, {Hour, Minute, Second}}.
#include <ctime>
#include <limits>

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/number.hpp"

namespace joist::natives {
namespace {

constexpr int first_year = 1900;  // of std::tm
// The years that BEAM takes. It starts later where a time zone is involved.
constexpr std::int64_t earliest_year = 1600;
constexpr std::int64_t earliest_year_in_zones = 1902;
constexpr std::int64_t last_year = std::numeric_limits<int>::max() - 1;
// The calendar repeats after 400 years.
constexpr std::int64_t years_per_cycle = 400;
constexpr std::int64_t seconds_per_cycle = std::int64_t{146'097} * 24 * 60 * 60;

enum class Zone : bool { universal, local };

Result date_time_of(Context& context, std::time_t seconds, Zone zone) {
    // The C library's years end with the range of an int.
    const std::int64_t cycles = zone == Zone::universal ? seconds / seconds_per_cycle : 0;
    seconds -= cycles * seconds_per_cycle;
    std::tm parts{};
    if ((zone == Zone::local ? localtime_r(&seconds, &parts) : gmtime_r(&seconds, &parts)) ==
        nullptr) {
        return context.badarg();
    }
    const auto triple = [&context](std::int64_t a, int b, int c) {
        return context.heap().tuple({Term::small(a), Term::small(b), Term::small(c)});
    };
    return context.heap().tuple({triple(cycles * years_per_cycle + parts.tm_year + first_year,
                                        parts.tm_mon + 1, parts.tm_mday),
                                 triple(parts.tm_hour, parts.tm_min, parts.tm_sec)});
}

std::optional<std::tm> read_date_time(Term term, std::int64_t least_year = earliest_year_in_zones) {
    if (!term.is_tuple(2) || !term[0].is_tuple(3) || !term[1].is_tuple(3)) return std::nullopt;
    const std::array<std::int64_t, 6> least{least_year, 1, 1, 0, 0, 0};
    constexpr std::array<std::int64_t, 6> most{last_year, 12, 31, 23, 59, 59};
    std::array<int, 6> numbers{};
    for (std::size_t i = 0; i < numbers.size(); ++i) {
        const Term part = term[i / 3][i % 3];
        if (!part.is_small() || part.small_value() < least[i] || part.small_value() > most[i])
            return std::nullopt;
        numbers[i] = static_cast<int>(part.small_value());
    }
    std::tm parts{};
    std::tie(parts.tm_year, parts.tm_mon, parts.tm_mday) =
        std::tuple(numbers[0] - first_year, numbers[1] - 1, numbers[2]);
    std::tie(parts.tm_hour, parts.tm_min, parts.tm_sec) =
        std::tuple(numbers[3], numbers[4], numbers[5]);
    std::tm normal = parts;
    timegm(&normal);
    return normal.tm_mday == parts.tm_mday ? std::optional(parts) : std::nullopt;
}

template <Zone zone>
Result present(Context& context, Args /*args*/) {
    return date_time_of(
        context, std::chrono::system_clock::to_time_t(context.host().system().wall_time()), zone);
}

template <std::size_t half>
Result present_half(Context& context, Args args) {
    const Result both = present<Zone::local>(context, args);
    return both.is_value() ? both.value()[half] : both;
}

Result from_posix(Context& context, Args args) {
    const std::optional<std::int64_t> seconds = number::to_int64(args[0]);
    return seconds ? date_time_of(context, *seconds, Zone::universal) : context.badarg();
}

Result to_posix(Context& context, Args args) {
    std::optional<std::tm> parts = read_date_time(args[0], earliest_year);
    return parts ? Term::small(timegm(&*parts)) : context.badarg();
}

Result to_local(Context& context, Args args) {
    std::optional<std::tm> parts = read_date_time(args[0]);
    return parts ? date_time_of(context, timegm(&*parts), Zone::local) : context.badarg();
}

Result to_universal(Context& context, Args args) {
    std::optional<std::tm> parts = read_date_time(args[0]);
    if (!parts || !(is_boolean(args[1]) || args[1] == "undefined"_atom)) return context.badarg();
    parts->tm_isdst = args[1] == "undefined"_atom ? -1 : static_cast<int>(args[1] == "true"_atom);
    // The C library would take an hour off even in a zone that has no summer time.
    tzset();
    if (daylight == 0) parts->tm_isdst = 0;
    return date_time_of(context, std::mktime(&*parts), Zone::universal);
}

using enum NativeKind;
constexpr auto calendar_natives = std::to_array<Native>({
    {"erlang:universaltime() -> {Date, Time}", effect, present<Zone::universal>,
     "Returns the present date and time in UTC."},
    {"erlang:localtime() -> {Date, Time}", effect, present<Zone::local>,
     "Returns the present date and time in the machine's time zone."},
    {"erlang:date() -> {Year, Month, Day}", effect, present_half<0>,
     "Returns the present date in the machine's time zone."},
    {"erlang:time() -> {Hour, Minute, Second}", effect, present_half<1>,
     "Returns the present time of day in the machine's time zone."},
    {"erlang:posixtime_to_universaltime(Seconds) -> {Date, Time}", pure, from_posix,
     "Converts seconds since 1970 to a date and time in UTC."},
    {"erlang:universaltime_to_posixtime({Date, Time}) -> Seconds", pure, to_posix,
     "Converts a date and time in UTC to seconds since 1970."},
    {"erlang:universaltime_to_localtime(Universal) -> Local", effect, to_local,
     "Converts a `{Date, Time}` from UTC to the machine's time zone."},
    {"erlang:localtime_to_universaltime(Local) -> Universal", effect,
     with_default<to_universal, "undefined"_atom>,
     "Converts a `{Date, Time}` from the machine's time zone to UTC."},
    {"erlang:localtime_to_universaltime(Local, IsDst) -> Universal", effect, to_universal,
     "Converts a `{Date, Time}` from the machine's time zone to UTC. `IsDst` says whether it is "
     "in daylight saving time: `true`, `false` or `undefined`."},
});

}  // namespace

NativeGroup groups::calendar() { return {"Time", calendar_natives}; }

}  // namespace joist::natives
