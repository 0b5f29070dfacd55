// Dates and times of day: {{Year, Month, Day}, {Hour, Minute, Second}}.
#include <ctime>
#include <limits>

#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/catalogue.hpp"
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
    {"erlang", "universaltime", 0, effect, present<Zone::universal>, "`{Date, Time}` in UTC."},
    {"erlang", "localtime", 0, effect, present<Zone::local>,
     "`{Date, Time}` in the machine's zone."},
    {"erlang", "date", 0, effect, present_half<0>, "The local `{Year, Month, Day}`."},
    {"erlang", "time", 0, effect, present_half<1>, "The local `{Hour, Minute, Second}`."},
    {"erlang", "posixtime_to_universaltime", 1, pure, from_posix,
     "Seconds since 1970 as `{Date, Time}`."},
    {"erlang", "universaltime_to_posixtime", 1, pure, to_posix,
     "`{Date, Time}` as seconds since 1970."},
    {"erlang", "universaltime_to_localtime", 1, effect, to_local,
     "From UTC to the machine's zone."},
    {"erlang", "localtime_to_universaltime", 1, effect,
     with_default<to_universal, "undefined"_atom>, "From the machine's zone to UTC."},
    {"erlang", "localtime_to_universaltime", 2, effect, to_universal,
     "As with one argument, given whether it is summer time."},
});

}  // namespace

Table calendar_table() { return calendar_natives; }

}  // namespace joist::natives
