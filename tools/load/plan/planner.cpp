#include "tools/load/plan/planner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>
#include <set>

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

std::string describe(const Workload& workload, const Settings& settings) {
    const auto level = [&workload](double value) {
        return workload.is_open ? show_rate(value) : counted(value, "user");
    };
    std::string text = level(workload.profile.level_at(Seconds(0)));
    for (const Ramp& ramp : settings.ramps)
        text += fmt::format(", to {} in {}", level(ramp.level), time_in_words(ramp.length));
    if (workload.duration &&
        *workload.duration != std::chrono::round<Duration>(workload.profile.length()))
        text +=
            (settings.ramps.empty() ? " for " : ", ending at ") + time_in_words(*workload.duration);
    if (workload.iterations)
        text += ", " + counted(static_cast<double>(*workload.iterations), "iteration");
    if (workload.think != 0s) text += ", thinking for " + time_in_words(workload.think);
    if (workload.pace != 0s) text += ", at a pace of " + time_in_words(workload.pace);
    if (workload.reconnects) text += ", with new connections";
    if (settings.timeout) text += ", timeout " + time_in_words(workload.timeout);
    if (workload.is_open && settings.users)
        text += ", with at most " + counted(static_cast<double>(*settings.users), "user");
    return text;
}

Settings for_debugging(std::vector<Scenario>& scenarios, const Settings& usual) {
    for (Scenario& scenario : scenarios) scenario.weight = 1;
    Settings settings;
    settings.users = 1;
    settings.iterations = scenarios.size();
    settings.timeout = usual.timeout;
    settings.keeps_cookies = usual.keeps_cookies;
    settings.reconnects = usual.reconnects;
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
    plan.network = plan_network(*this, flags.network);
    for (const auto& file :
         {flags.network.ca_file, flags.network.certificate_file, flags.network.key_file}) {
        if (file) plan.add_file(*file);
    }
    if (flags.network.ca_file && flags.network.is_insecure)
        refuse("joist: error: --cacert", "it has no effect with -k, which trusts any certificate");
    plan.is_debugging = flags.is_debugging;
    if (plan.is_debugging) plan.shard = {};
}

void Planner::attempt(const std::string& place, const std::function<void()>& action) {
    try {
        action();
    } catch (const PlanErrors& errors) {
        errors_ += errors.what();
    } catch (const std::runtime_error& error) {
        errors_ += fmt::format("{}: {}\n", place, error.what());
    }
}

void Planner::with_flag(std::string_view flag, const std::function<void()>& action) {
    attempt(fmt::format("joist: error: {}", flag), action);
}

void Planner::refuse(const std::string& place, const std::string& message) {
    errors_ += fmt::format("{}: {}\n", place, message);
}

void Planner::throw_any_errors() const {
    if (!errors_.empty()) throw PlanErrors(errors_);
}

void Planner::add_threshold(const std::string& rule, const std::string& place) {
    attempt(place, [&] {
        plan_.thresholds.push_back(Threshold::parse(rule));
        threshold_places_.push_back(place);
    });
}

void Planner::add_workload(std::vector<Scenario> scenarios, Settings settings,
                           const std::string& place) {
    if (settings.is_open() && settings.pace)
        refuse(place, "`pace` is for users, and not for a rate");
    if (settings.is_open() && settings.think && !scenarios.empty())
        plan_.notes.push_back(scenarios.front().name + " runs at a rate, so `think` has no effect");
    settings.override_with(overrides_);
    // A user that has been set up is no new visitor.
    settings.keeps_cookies =
        settings.keeps_cookies.value_or(!settings.is_open() || plan_.user_setup);
    if (plan_.is_debugging) settings = for_debugging(scenarios, settings);
    const std::uint64_t first_users =
        settings.users.value_or(settings.ramps.empty() ? default_users : 0);
    Workload workload{std::move(scenarios),
                      LoadProfile(settings.is_open() ? settings.rate.value_or(0)
                                                     : static_cast<double>(first_users),
                                  settings.ramps),
                      settings.is_open(),
                      settings.users.value_or(default_most_users * plan_.shard.count),
                      settings.duration,
                      settings.iterations,
                      settings.is_open() ? 0s : settings.think.value_or(0s),
                      settings.timeout.value_or(default_timeout),
                      settings.grace.value_or(default_grace),
                      *settings.keeps_cookies,
                      {}};
    if (!workload.is_open) workload.pace = settings.pace.value_or(0s);
    workload.reconnects = settings.reconnects.value_or(false);
    if (!workload.is_open)
        workload.most_users = static_cast<std::uint64_t>(workload.profile.peak());
    if (!workload.duration && workload.profile.length() > 0s)
        workload.duration = std::chrono::round<Duration>(workload.profile.length());
    if (!workload.duration && !workload.iterations) workload.duration = default_duration;
    workload.description = describe(workload, settings);
    for (Scenario& scenario : workload.scenarios) {
        const std::size_t uses = ++uses_of_names_[scenario.name];
        scenario.label = uses == 1 ? scenario.name : fmt::format("{} ({})", scenario.name, uses);
    }
    attempt(overrides_.has_level() ? "joist: error" : place, [&] { check(workload); });
    plan_.workloads.push_back(std::move(workload));
}

void Planner::check(const Workload& workload) const {
    const bool ends_idle =
        !workload.duration && workload.profile.level_at(workload.profile.length()) == 0;
    if (workload.profile.peak() == 0 || workload.most_users == 0 || ends_idle)
        throw std::runtime_error("there is no load: the users or the rate must be above zero");
    std::uint64_t fewest = std::min(workload.most_users, workload.iterations.value_or(UINT64_MAX));
    if (workload.is_open && workload.duration)
        fewest = std::min(fewest, workload.profile.arrivals_before(*workload.duration));
    if (fewest < plan_.shard.count) {
        throw std::runtime_error(
            fmt::format("{} is too little for {} shards", workload.description, plan_.shard.count));
    }
}

// A flag that can have no effect shows that the test is not what its author takes it for.
void Planner::refuse_idle_flags() {
    const std::vector<Workload>& all = plan_.workloads;
    if (all.empty()) return;
    if (std::ranges::all_of(all, &Workload::is_open) && (overrides_.think || overrides_.pace)) {
        refuse(overrides_.think ? "joist: error: --think" : "joist: error: --pace",
               "it has no effect at a rate, where iterations start on schedule");
    }
    if (overrides_.grace &&
        std::ranges::none_of(all, [](const Workload& one) { return one.duration.has_value(); }))
        refuse("joist: error: --grace", "it has no effect on a test that has no duration");
}

// --debug is added to a command that is whole without it, so it makes no other flag an error.
void Planner::note_flags_set_aside() {
    std::set<std::string> unused;
    for (const auto& [key, text] : flags_.settings) {
        if (key != "timeout" && key != "cookies" && key != "connections") unused.insert("--" + key);
    }
    if (!flags_.thresholds.empty()) unused.insert("--threshold");
    if (flags_.shard) unused.insert("--shard");
    if (!unused.empty())
        plan_.notes.push_back(
            fmt::format("--debug takes the place of {}", fmt::join(unused, ", ")));
}

void Planner::finish() {
    for (const std::string& rule : flags_.thresholds)
        add_threshold(rule, "joist: error: --threshold");
    for (std::size_t i = 0; names_ && i < threshold_places_.size(); ++i)
        attempt(threshold_places_[i], [&] { names_->check(plan_.thresholds[i]); });
    plan_.is_debugging ? note_flags_set_aside() : refuse_idle_flags();
    if (!flags_.expected.empty()) {
        with_flag("--expect", [&] {
            plan_.expected = Statuses::parse(fmt::format("{}", fmt::join(flags_.expected, ",")));
        });
    }
    throw_any_errors();
    // One iteration is no sample to judge.
    if (plan_.is_debugging) plan_.thresholds.clear();
}

}  // namespace joist::load
