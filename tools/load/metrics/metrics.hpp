// All that a load test measures. Metrics add up, so the same code joins those of schedulers and
// those of shards. One thread at a time may use them.
#pragma once

#include <array>
#include <map>
#include <string>

#include "tools/load/metrics/times.hpp"

namespace joist::load {

// A script chooses the names, so there is a limit on them. Any more are counted under `others`.
template <class Value, std::size_t most>
struct ByName : std::map<std::string, Value, std::less<>> {
    static constexpr std::string_view others = "(others)";

    Value& operator[](std::string_view name) {
        if (const auto found = this->find(name); found != this->end()) return found->second;
        const bool has_room = this->size() - this->count(others) < most;
        return this->try_emplace(std::string(has_room ? name : others)).first->second;
    }
};

// The causes of failure that are the generator's own.
constexpr std::string_view out_of_descriptors = "out_of_descriptors";
constexpr std::string_view out_of_local_ports = "out_of_local_ports";
constexpr std::string_view out_of_memory = "out_of_memory";
constexpr std::string_view timed_out = "timeout";

// A request, or another step, that has ended. Times are from the start of the run.
struct Sample {
    bool has_failed() const { return !error.empty() || has_wrong_status || holds_failure; }
    Ending ending() const;

    std::string_view step{};
    Duration wait{};  // from when it was due until it began
    Duration began{};
    Duration ended{};
    int status = 0;  // for a reply in HTTP
    std::string_view error{};
    bool has_wrong_status = false;
    // The time is taken at the end of a chain of redirects, and covers it all.
    bool is_redirect = false;
    // No part of the totals: a step with requests inside it, or one of the set-up's.
    bool is_aside = false;
    // These two are of a group, and tell of the steps inside it.
    bool holds_failure = false;
    bool holds_timeout = false;
    bool is_cut_short = false;  // by the end of the run
    // A group of the run failed though nothing inside it did, so the totals do not show it.
    bool fails_alone = false;
};

struct Tally {
    void add(const Sample& sample);
    void merge(const Tally& other);

    // A chain of redirects counts once in both.
    std::uint64_t judged() const { return requests - redirects; }
    std::uint64_t succeeded() const { return judged() - failed; }

    std::uint64_t requests = 0;
    std::uint64_t failed = 0;
    std::uint64_t redirects = 0;
    // Of those that were judged, and of those that failed, how many are no part of the totals.
    std::uint64_t aside = 0;
    std::uint64_t failed_aside = 0;
    std::uint64_t failed_alone = 0;  // of the latter; see Sample::fails_alone
    std::map<int, std::uint64_t> status;
    ByName<std::uint64_t, 100> errors;
    Times latency;
    Times service;
};

// What ended in one second of the run.
struct Second {
    void merge(const Second& other);

    std::uint64_t requests = 0;
    std::uint64_t failed = 0;
    std::uint64_t dropped = 0;
    std::uint64_t users = 0;  // the most that were at work at once
    CoarseTimes latency;
};

struct Check {
    std::uint64_t passed = 0;
    std::uint64_t failed = 0;
};

// The reason and the stack are those of the first at its place.
struct Crash {
    std::uint64_t count = 0;
    std::string reason;
    std::vector<std::string> stack;
};

struct Counts {
    std::uint64_t iterations = 0;  // that ran to their end
    std::uint64_t cut_short = 0;   // iterations, by the end of the run
    std::uint64_t dropped = 0;     // arrivals
    std::uint64_t in_flight = 0;   // requests, when the run was interrupted
    std::uint64_t resent = 0;      // requests that met a connection which the server was closing
    std::uint64_t setup_requests = 0;
    std::uint64_t connections = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_received = 0;

    static constexpr std::array<std::pair<const char*, std::uint64_t Counts::*>, 9> names{
        {{"iterations", &Counts::iterations},
         {"cut_short", &Counts::cut_short},
         {"dropped", &Counts::dropped},
         {"in_flight", &Counts::in_flight},
         {"resent", &Counts::resent},
         {"setup_requests", &Counts::setup_requests},
         {"connections", &Counts::connections},
         {"bytes_sent", &Counts::bytes_sent},
         {"bytes_received", &Counts::bytes_received}}};
};

struct Metrics : Counts {
    void add(const Sample& sample);
    void merge(const Metrics& other);
    Second& second_at(Duration time);
    // Successes a second, for the total or a step. Empty if the run took no time.
    std::optional<double> rate_of(const Tally& tally) const;

    Tally total;
    ByName<Tally, 500> steps;
    ByName<Check, 500> checks;
    ByName<Crash, 20> crashes;  // by place
    // For each scenario, the iterations that reached their end, or that a step's timeout ended.
    ByName<std::uint64_t, 500> finished;
    // Of the iterations that were cut short, those that had been idle for longer than the timeout.
    std::uint64_t stuck = 0;
    std::map<std::uint64_t, Second> seconds;
    // How late the generator itself was: in starting arrivals that had a user to take them, and in
    // running a process that only watches the clock.
    Histogram lateness;
    Histogram lag;
    Duration duration{};  // up to the last reply
    // The time that rates are taken over, which leaves out the wait for the last replies.
    Duration sending{};
};

}  // namespace joist::load
