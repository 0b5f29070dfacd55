#include "tools/load/settings/settings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace joist::load {
namespace {

constexpr std::uint64_t highest_weight = 1'000'000;
constexpr std::size_t most_ramps = 1000;

Duration some_time(std::string_view text) {
    const Duration time = parse_duration(text);
    if (time == Duration::zero()) throw std::runtime_error("it must be longer than zero");
    return time;
}

// `30s to 100` in a script, and `30s:100` in a flag.
Ramp parse_ramp(std::string_view text) {
    const std::string_view joint = text.find(':') != std::string_view::npos ? ":" : " to ";
    const std::size_t at = text.find(joint);
    if (at == std::string_view::npos) {
        throw std::runtime_error(
            "a ramp is a time and the users or the rate to reach: `30s to 100` or `1m to 500/s` in "
            "a script, and 30s:100 or 1m:500/s in a flag");
    }
    const std::string_view level = text.substr(at + joint.size());
    const bool is_rate = level.find('/') != std::string_view::npos;
    return {parse_duration(text.substr(0, at)),
            is_rate ? parse_rate(level) : static_cast<double>(parse_count(level, 0, most_users)),
            is_rate};
}

template <class Value>
void set_once(std::optional<Value>& field, Value value) {
    if (field) throw std::runtime_error("it is given twice");
    field = value;
}

Duration length_of(const std::vector<Ramp>& ramps) {
    Duration length{};
    for (const Ramp& ramp : ramps) length += ramp.length;
    return length;
}

}  // namespace

void Settings::set(std::string_view key, std::string_view text) {
    if (key == "users") {
        set_once(users, parse_count(text, 0, most_users));
    } else if (key == "rate") {
        set_once(rate, parse_rate(text));
    } else if (key == "ramp") {
        ramps.push_back(parse_ramp(text));
        if (ramps.size() > most_ramps || length_of(ramps) > longest_duration)
            throw std::runtime_error("there may be 1000 ramps, of 30 days in all");
    } else if (key == "duration") {
        set_once(duration, some_time(text));
    } else if (key == "iterations") {
        set_once(iterations, parse_count(text, 1, most_iterations));
    } else if (key == "think") {
        set_once(think, parse_duration(text));
    } else if (key == "pace") {
        set_once(pace, parse_duration(text));
    } else if (key == "timeout") {
        set_once(timeout, some_time(text));
    } else if (key == "grace") {
        set_once(grace, parse_duration(text));
    } else if (key == "cookies") {
        if (text != "keep" && text != "clear") throw std::runtime_error("it is `keep` or `clear`");
        set_once(keeps_cookies, text == "keep");
    } else if (key == "connections") {
        if (text != "keep" && text != "new")
            throw std::runtime_error("it is `keep` or `new`; each user has connections of its own");
        set_once(reconnects, text == "new");
    } else if (key == "weight") {
        set_once(weight, parse_count(text, 1, highest_weight));
    } else {
        throw std::runtime_error(
            fmt::format("there is no such setting; there are {}", fmt::join(keys, ", ")));
    }
    if (!ramps.empty() && ramps.back().is_rate != is_open())
        throw std::runtime_error("with a rate, every ramp is to a rate; without one, none is");
}

// A flag for how much load, or for when to stop, replaces all that the script says on the matter.
void Settings::override_with(const Settings& flags) {
    const bool only_caps = is_open() && !flags.is_open() && flags.ramps.empty();
    if (flags.has_level() && !only_caps) {
        if (!duration && !ramps.empty()) duration = length_of(ramps);
        if (!flags.ramps.empty()) duration.reset();
        if (!is_open() || !flags.is_open()) users.reset();
        rate = flags.rate;
        ramps = flags.ramps;
    }
    if (flags.users) users = flags.users;
    if (flags.duration || flags.iterations) {
        duration = flags.duration;
        iterations = flags.iterations;
    }
    if (flags.think) think = flags.think;
    if (flags.pace) pace = flags.pace;
    if (flags.reconnects) reconnects = flags.reconnects;
    if (flags.timeout) timeout = flags.timeout;
    if (flags.grace) grace = flags.grace;
    if (flags.keeps_cookies) keeps_cookies = flags.keeps_cookies;
}

}  // namespace joist::load
