// What a `.scenario` line, or the flags, say about a load. Both are read by the same rules. One
// thread at a time may use these.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tools/text/quantities.hpp"

namespace joist::load {

constexpr std::uint64_t most_users = 1'000'000;
constexpr std::uint64_t most_iterations = std::uint64_t{1} << 50;

// A steady change from the previous level to this one.
struct Ramp {
    Duration length;
    double level;  // users, or arrivals a second
    bool is_rate;
};

struct Settings {
    static constexpr auto keys = std::to_array<std::string_view>(
        {"users", "rate", "ramp", "duration", "iterations", "think", "pace", "timeout", "grace",
         "cookies", "connections", "weight"});

    // Throws std::runtime_error.
    void set(std::string_view key, std::string_view text);
    void override_with(const Settings& flags);

    // Whether it says how much load there is.
    bool has_level() const { return users || rate || !ramps.empty(); }
    bool is_open() const { return rate || (!ramps.empty() && ramps.front().is_rate); }
    bool has_only_weight() const {
        return !has_level() && !duration && !iterations && !think && !timeout && !grace &&
               !keeps_cookies && !pace && !reconnects;
    }

    std::optional<std::uint64_t> users;
    std::optional<double> rate;
    std::vector<Ramp> ramps;
    std::optional<Duration> duration;
    std::optional<std::uint64_t> iterations;
    std::optional<Duration> think;
    std::optional<Duration> pace;
    std::optional<Duration> timeout;
    std::optional<Duration> grace;
    std::optional<bool> keeps_cookies;
    std::optional<bool> reconnects;
    std::optional<std::uint64_t> weight;
};

}  // namespace joist::load
