// All that a load test measures. Metrics add up, so the same code joins those of schedulers and
// those of shards. One thread at a time may use them.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tools/load/metrics/error_causes.hpp"
#include "tools/load/metrics/phases.hpp"
#include "tools/load/metrics/series.hpp"

namespace joist::load {

constexpr std::size_t most_names = 500;  // of steps, and of each other kind of thing that has one
constexpr std::size_t most_causes = 100;
// A custom counter stops here, where JSON still has it exactly.
constexpr std::uint64_t highest_count = std::uint64_t{1} << 53;

// A script chooses the names, so there is a limit on them. Once there are `most`, any new name is
// counted under `others`.
template <class Value, std::size_t most>
struct BoundedMap : std::map<std::string, Value, std::less<>> {
    static constexpr std::string_view others = "(others)";

    Value& operator[](std::string_view name) {
        if (const auto found = this->find(name); found != this->end()) return found->second;
        const bool has_room = this->size() - this->count(others) < most;
        return this->try_emplace(std::string(has_room ? name : others)).first->second;
    }
};

// A request, or another step, that has ended. Times are from the start of the run.
struct Sample {
    bool has_failed() const { return !error.empty() || has_wrong_status || holds_failure; }
    Ending ending() const;
    Duration latency() const { return wait + ended - began; }

    std::string_view step{};
    Duration wait{};  // from when it was due until it began
    Duration began{};
    Duration ended{};
    int status = 0;  // for a reply in HTTP
    std::string_view error{};
    bool has_wrong_status = false;
    // A redirect that was followed. It has no time of its own: the last request of the chain has
    // the time of them all.
    bool is_redirect = false;
    // It is a group, which is a step with other steps inside it, or it ran during the set-up.
    bool is_outside_totals = false;
    // For a group: whether a step inside it failed, and whether one timed out.
    bool holds_failure = false;
    bool holds_timeout = false;
    bool is_cut_short = false;  // by the end of the run
    // A group of the run failed though nothing inside it did, so the totals do not show it.
    bool fails_alone = false;
    Protocol protocol = Protocol::none;
    Phases phases{};
    bool is_group = false;
};

// One request that failed. Nothing in it is secret.
struct FailureExample {
    Duration ended{};
    Duration latency{};
    int status = 0;
    std::uint64_t user = 0;  // zero for a process that is no user, such as the set-up
    std::uint64_t iteration = 0;
    std::string request{};  // the method and the URL, if the step has them
};

// The failures of a step that have one cause.
struct Failures {
    void merge(const Failures& other);

    std::uint64_t count = 0;
    std::optional<FailureExample> example;  // an early one
};

// The requests of one step, or of the whole run.
struct StepStats {
    // If it is the first failure of its kind, gives the example for the caller to finish.
    FailureExample* add(const Sample& sample);
    // The other's times are taken to be `delay` later than it says.
    void merge(const StepStats& other, std::chrono::seconds delay = {});

    // The requests that either succeeded or failed. A chain of redirects counts once.
    std::uint64_t judged() const { return requests - redirects; }
    std::uint64_t succeeded() const { return judged() - failed; }

    std::uint64_t requests = 0;
    std::uint64_t failed = 0;
    std::uint64_t redirects = 0;
    // How many of the judged requests, and of the failed ones, are left out of the run's totals.
    std::uint64_t outside_totals = 0;
    std::uint64_t failed_outside_totals = 0;
    std::uint64_t failed_alone = 0;  // of the latter; see Sample::fails_alone
    std::map<int, std::uint64_t> status;
    BoundedMap<std::uint64_t, most_causes> errors;
    // By the error, or else by the status, as in `status 503`. A group that fails only by what is
    // inside it has no cause of its own.
    BoundedMap<Failures, most_causes> failures;
    std::array<std::uint64_t, protocol_names.size()> protocols{};
    Times latency;  // from when a request was due
    Times service;  // from when it began
    std::array<Times, phase_names.size()> phases;
    StepSeries series;  // empty for the whole run, which has Metrics::seconds
};

struct CheckCounts {
    std::uint64_t passed = 0;
    std::uint64_t failed = 0;
};

// The crashes at one place in the script. The reason and the stack are those of the first.
struct Crash {
    std::uint64_t count = 0;
    std::string reason;
    std::vector<std::string> stack;
};

struct Counters {
    std::uint64_t iterations = 0;  // that ran to their end
    std::uint64_t cut_short = 0;   // iterations that the end of the run stopped
    std::uint64_t dropped = 0;     // arrivals that found no user within the timeout
    std::uint64_t in_flight = 0;   // requests that had not ended when the run was interrupted
    std::uint64_t resent = 0;      // requests that met a connection which the server was closing
    std::uint64_t uploads_stopped = 0;  // by a server that had answered with a 2xx
    std::uint64_t setup_requests = 0;
    std::uint64_t connections = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_received = 0;

    static constexpr std::array<std::pair<const char*, std::uint64_t Counters::*>, 10> names{
        {{"iterations", &Counters::iterations},
         {"cut_short", &Counters::cut_short},
         {"dropped", &Counters::dropped},
         {"in_flight", &Counters::in_flight},
         {"resent", &Counters::resent},
         {"uploads_stopped", &Counters::uploads_stopped},
         {"setup_requests", &Counters::setup_requests},
         {"connections", &Counters::connections},
         {"bytes_sent", &Counters::bytes_sent},
         {"bytes_received", &Counters::bytes_received}}};
};

struct Metrics : Counters {
    // The other's run is taken to have started `delay` after this one.
    void merge(const Metrics& other, std::chrono::seconds delay = {});
    void add_to_counter(std::string_view name, std::uint64_t amount);
    void add_to_timer(std::string_view name, Duration time) { custom_timers[name].add(time); }
    SecondStats& second_at(Duration time) { return seconds[second_of(time)]; }
    // Successes a second, for the total or a step. Empty if the run took no time.
    std::optional<double> rate_of(const StepStats& stats) const {
        return rate_of(stats.succeeded());
    }
    std::optional<double> rate_of(std::uint64_t count) const;

    StepStats total;
    BoundedMap<StepStats, most_names> steps;
    BoundedMap<CheckCounts, most_names> checks;
    BoundedMap<std::uint64_t, most_names> custom_counters;
    BoundedMap<Histogram, most_names> custom_timers;
    BoundedMap<Crash, 20> crashes;  // by place
    // For each scenario, the iterations that reached their end, or that a step's timeout ended.
    BoundedMap<std::uint64_t, most_names> finished;
    // Of the iterations that were cut short, those that had been idle for longer than the timeout.
    std::uint64_t stuck = 0;
    std::map<std::uint64_t, SecondStats> seconds;
    // How late the generator itself started arrivals that had a user to take them.
    Histogram lateness;
    // How late it woke a process that does nothing but watch the clock.
    Histogram lag;
    Duration duration{};  // up to the last reply
    // The time that rates are taken over, which leaves out the wait for the last replies.
    Duration sending{};
};

}  // namespace joist::load
