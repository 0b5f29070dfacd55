#include "tools/load/plan/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

namespace joist::load {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t default_users = 10;
constexpr std::uint64_t default_most_users = 100'000;  // in the open model
constexpr Duration default_duration = 10s;
constexpr Duration default_timeout = 10s;
constexpr Duration default_grace = 30s;
constexpr std::uint64_t highest_seed = (std::uint64_t{1} << 53) - 1;  // exact in JSON
constexpr std::size_t highest_body_limit = std::size_t{1} << 40;

std::string counted(double count, std::string_view noun) {
    return fmt::format("{} {}{}", show_count(static_cast<std::uint64_t>(count)), noun,
                       count == 1 ? "" : "s");
}

std::string time_in_words(Duration time) { return fmt::format("{:g} s", Seconds(time).count()); }

std::string describe(const Load& load, const Settings& settings) {
    const auto level = [&load](double value) {
        return load.is_open ? show_rate(value) : counted(value, "user");
    };
    std::string text = level(load.profile.level_at(Seconds(0)));
    for (const Ramp& ramp : settings.ramps)
        text += fmt::format(", to {} in {}", level(ramp.level), time_in_words(ramp.length));
    if (load.duration && *load.duration != std::chrono::round<Duration>(load.profile.length()))
        text += (settings.ramps.empty() ? " for " : ", ending at ") + time_in_words(*load.duration);
    if (load.iterations) text += ", " + counted(static_cast<double>(*load.iterations), "iteration");
    if (load.think != 0s) text += ", thinking for " + time_in_words(load.think);
    if (settings.timeout) text += ", timeout " + time_in_words(load.timeout);
    if (load.is_open && settings.users)
        text += ", with at most " + counted(static_cast<double>(*settings.users), "user");
    return text;
}

Settings for_debugging(std::vector<Scenario>& scenarios, const Settings& usual) {
    for (Scenario& scenario : scenarios) scenario.weight = 1;
    Settings settings;
    settings.users = 1;
    settings.iterations = scenarios.size();
    settings.timeout = usual.timeout;
    settings.keeps_cookies = usual.keeps_cookies.value_or(!usual.is_open());
    return settings;
}

}  // namespace

Planner::Planner(LoadPlan& plan, const Flags& flags) : plan_(plan), flags_(flags) {
    for (const auto& setting : flags.settings)
        with_flag("--" + setting.first, [&] { overrides_.set(setting.first, setting.second); });
    const auto read = [this](const char* flag, const std::optional<std::string>& text, auto take) {
        if (text) with_flag(flag, [&] { take(*text); });
    };
    plan.seed = std::random_device()() % 1'000'000;
    read("--seed", flags.seed, [&](auto& text) { plan.seed = parse_count(text, 0, highest_seed); });
    read("--shard", flags.shard, [&](auto& text) { plan.shard = Shard::parse(text); });
    read("--max-lag", flags.most_lag, [&](auto& text) { plan.most_lag = parse_duration(text); });
    read("--max-body", flags.most_body, [&](auto& text) {
        plan.most_body_bytes = std::min(parse_size(text), highest_body_limit);
    });
    read("--redirects", flags.redirects,
         [&](auto& text) { plan.redirects = parse_count(text, 0, 100); });
    plan.trust = {!flags.is_insecure, flags.authorities.value_or("")};
    read("--cacert", flags.authorities, [&](auto&) { plan.trust.make_context(); });
    plan.is_debugging = flags.is_debugging;
    if (plan.is_debugging) plan.shard = {};
}

void Planner::attempt(const std::string& place, const std::function<void()>& action) {
    try {
        action();
    } catch (const Mistakes& mistakes) {
        mistakes_ += mistakes.what();
    } catch (const std::runtime_error& error) {
        mistakes_ += fmt::format("{}: {}\n", place, error.what());
    }
}

void Planner::with_flag(std::string_view flag, const std::function<void()>& action) {
    attempt(fmt::format("joist: error: {}", flag), action);
}

void Planner::add_load(std::vector<Scenario> scenarios, Settings settings,
                       const std::string& place) {
    settings.override_with(overrides_);
    if (plan_.is_debugging) settings = for_debugging(scenarios, settings);
    const std::uint64_t first_users =
        settings.users.value_or(settings.ramps.empty() ? default_users : 0);
    Load load{
        std::move(scenarios),
        Profile(settings.is_open() ? settings.rate.value_or(0) : static_cast<double>(first_users),
                settings.ramps),
        settings.is_open(),
        settings.users.value_or(default_most_users * plan_.shard.count),
        settings.duration,
        settings.iterations,
        settings.is_open() ? 0s : settings.think.value_or(0s),
        settings.timeout.value_or(default_timeout),
        settings.grace.value_or(default_grace),
        settings.keeps_cookies.value_or(!settings.is_open()),
        {}};
    if (!load.is_open) load.most_users = static_cast<std::uint64_t>(load.profile.peak());
    if (!load.duration && load.profile.length() > 0s)
        load.duration = std::chrono::round<Duration>(load.profile.length());
    if (!load.duration && !load.iterations) load.duration = default_duration;
    load.description = describe(load, settings);
    for (Scenario& scenario : load.scenarios) {
        const std::size_t uses = ++uses_of_names_[scenario.name];
        scenario.label = uses == 1 ? scenario.name : fmt::format("{} ({})", scenario.name, uses);
    }
    attempt(overrides_.has_level() ? "joist: error" : place, [&] { check(load); });
    plan_.loads.push_back(std::move(load));
}

void Planner::check(const Load& load) const {
    const bool ends_idle = !load.duration && load.profile.level_at(load.profile.length()) == 0;
    if (load.profile.peak() == 0 || load.most_users == 0 || ends_idle)
        throw std::runtime_error("there is no load: the users or the rate must be above zero");
    std::uint64_t fewest = std::min(load.most_users, load.iterations.value_or(UINT64_MAX));
    if (load.is_open && load.duration)
        fewest = std::min(fewest, load.profile.arrivals_before(*load.duration));
    if (fewest < plan_.shard.count) {
        throw std::runtime_error(
            fmt::format("{} is too little for {} shards", load.description, plan_.shard.count));
    }
}

void Planner::finish() {
    for (const std::string& rule : flags_.thresholds)
        with_flag("--threshold", [&] { plan_.thresholds.push_back(Threshold::parse(rule)); });
    if (!flags_.expected.empty()) {
        with_flag("--expect", [&] {
            plan_.expected = Statuses::parse(fmt::format("{}", fmt::join(flags_.expected, ",")));
        });
    }
    if (!mistakes_.empty()) throw Mistakes(mistakes_);
    // One iteration is no sample to judge.
    if (plan_.is_debugging) plan_.thresholds.clear();
}

}  // namespace joist::load
