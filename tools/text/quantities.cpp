#include "tools/text/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>
#include "tools/text/printable.hpp"

namespace joist {
namespace {

struct Unit {
    std::string_view suffix;
    double worth;
};

std::optional<double> with_unit(std::string_view text, std::span<const Unit> units) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789._"), text.size());
    std::string number(text.substr(0, digits));
    std::erase(number, '_');
    double value = 0;
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
    const auto unit = std::ranges::find(units, text.substr(digits), &Unit::suffix);
    if (error != std::errc() || end != number.data() + number.size() || unit == units.end())
        return std::nullopt;
    return value * unit->worth;
}

[[noreturn]] void refuse(std::string_view text, std::string_view why) {
    throw std::runtime_error(fmt::format("`{}` is {}", printable(text), why));
}

std::string three_figures(double value) {
    return fmt::format("{:.{}f}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0);
}

}  // namespace

Duration parse_duration(std::string_view text) {
    constexpr auto units =
        std::to_array<Unit>({{"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}});
    const std::optional<double> nanoseconds = with_unit(text, units);
    if (!nanoseconds) refuse(text, "not a duration, such as 500ms, 30s, 5m or 1.5h");
    if (Seconds(*nanoseconds / 1e9) > longest_duration) refuse(text, "longer than 30 days");
    return Duration(std::llround(*nanoseconds));
}

double parse_rate(std::string_view text) {
    constexpr auto units = std::to_array<Unit>({{"/s", 1}, {"/m", 1.0 / 60}, {"/h", 1.0 / 3600}});
    const std::optional<double> rate = with_unit(text, units);
    if (!rate) refuse(text, "not a rate, such as 200/s, 30/m or 5/h");
    if (*rate > highest_rate) refuse(text, "more than " + show_rate(highest_rate));
    return *rate;
}

std::size_t parse_size(std::string_view text) {
    constexpr auto units = std::to_array<Unit>(
        {{"B", 1}, {"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 0x1p40}});
    const std::optional<double> bytes = with_unit(text, units);
    if (!bytes || *bytes > 0x1p60) refuse(text, "not a size, such as 500B, 64KiB, 512MiB or 2GiB");
    return static_cast<std::size_t>(*bytes);
}

std::uint64_t parse_count(std::string_view text, std::uint64_t least, std::uint64_t most) {
    std::string digits(text);
    std::erase(digits, '_');
    std::uint64_t count = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
    if (error != std::errc() || end != digits.data() + digits.size() || count < least ||
        count > most) {
        refuse(text, fmt::format("not a whole number from {} to {}", least, most));
    }
    return count;
}

double parse_share(std::string_view text) {
    constexpr auto units = std::to_array<Unit>({{"", 1}, {"%", 0.01}});
    const std::optional<double> share = with_unit(text, units);
    if (!share || *share > 1) refuse(text, "not a share from 0 to 1, such as 0.01");
    return *share;
}

std::string show_duration(Duration time) {
    const double seconds = Seconds(time).count();
    if (seconds >= 0.9995) return three_figures(seconds) + " s";
    if (seconds >= 0.9995e-3) return three_figures(seconds * 1e3) + " ms";
    return fmt::format("{:.0f} us", seconds * 1e6);
}

std::string show_count(std::uint64_t count) {
    std::string text = std::to_string(count);
    for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, ",");
    return text;
}

std::string show_rate(double a_second) {
    return (a_second < 99.95 ? fmt::format("{:.3g}", a_second)
                             : show_count(static_cast<std::uint64_t>(std::llround(a_second)))) +
           "/s";
}

std::string show_share(double share) { return fmt::format("{:.3g}%", share * 100); }

std::string show_size(std::uint64_t bytes) {
    auto size = static_cast<double>(bytes);
    if (bytes < 1000) return fmt::format("{} B", bytes);
    for (const char* unit : {" KiB", " MiB", " GiB"}) {
        size /= 1024;
        if (size < 1000) return three_figures(size) + unit;
    }
    return three_figures(size / 1024) + " TiB";
}

}  // namespace joist
