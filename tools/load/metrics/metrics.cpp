#include "tools/load/metrics/metrics.hpp"

#include <algorithm>

namespace joist::load {

Ending Sample::ending() const {
    if (error == timeout_cause || holds_timeout) return Ending::timed_out;
    if (is_cut_short || (!error.empty() && status == 0)) return Ending::broken_off;
    return has_failed() ? Ending::failed : Ending::succeeded;
}

void StepStats::add(const Sample& sample) {
    if (!sample.is_cut_short) ++requests;
    if (sample.has_failed()) ++failed;
    if (sample.status != 0) ++status[sample.status];
    if (!sample.error.empty()) ++errors[sample.error];
    if (sample.is_redirect) ++redirects;
    if (sample.is_redirect) return;
    if (sample.is_outside_totals && !sample.is_cut_short) ++outside_totals;
    if (sample.is_outside_totals && sample.has_failed()) ++failed_outside_totals;
    if (sample.fails_alone) ++failed_alone;
    const Ending ending = sample.ending();
    latency[ending].add(sample.wait + sample.ended - sample.began);
    service[ending].add(sample.ended - sample.began);
}

void StepStats::merge(const StepStats& other) {
    requests += other.requests;
    failed += other.failed;
    redirects += other.redirects;
    outside_totals += other.outside_totals;
    failed_outside_totals += other.failed_outside_totals;
    failed_alone += other.failed_alone;
    for (const auto& [code, count] : other.status) status[code] += count;
    for (const auto& [cause, count] : other.errors) errors[cause] += count;
    latency.merge(other.latency);
    service.merge(other.service);
}

void SecondStats::merge(const SecondStats& other) {
    requests += other.requests;
    failed += other.failed;
    dropped += other.dropped;
    users += other.users;
    latency.merge(other.latency);
}

SecondStats& Metrics::second_at(Duration time) {
    const auto whole = std::chrono::floor<std::chrono::seconds>(std::max(time, Duration::zero()));
    return seconds[static_cast<std::uint64_t>(whole.count())];
}

std::optional<double> Metrics::rate_of(const StepStats& stats) const {
    if (sending == Duration::zero()) return std::nullopt;
    return static_cast<double>(stats.succeeded()) / Seconds(sending).count();
}

void Metrics::add(const Sample& sample) {
    steps[sample.step].add(sample);
    if (sample.is_outside_totals) return;
    total.add(sample);
    duration = std::max(duration, sample.ended);
    sending = std::max(sending, sample.began);
    SecondStats& second = second_at(sample.ended);
    ++second.requests;
    if (sample.has_failed()) ++second.failed;
    if (!sample.is_redirect)
        second.latency[sample.ending()].add(sample.wait + sample.ended - sample.began);
}

void Metrics::merge(const Metrics& other) {
    for (const auto& [name, count] : names) this->*count += other.*count;
    total.merge(other.total);
    for (const auto& [name, stats] : other.steps) steps[name].merge(stats);
    for (const auto& [name, check] : other.checks) {
        checks[name].passed += check.passed;
        checks[name].failed += check.failed;
    }
    for (const auto& [place, crash] : other.crashes) {
        Crash& own = crashes[place];
        own = {own.count + crash.count, own.count != 0 ? own.reason : crash.reason,
               own.count != 0 ? own.stack : crash.stack};
    }
    for (const auto& [name, count] : other.finished) finished[name] += count;
    stuck += other.stuck;
    for (const auto& [number, second] : other.seconds) seconds[number].merge(second);
    lateness.merge(other.lateness);
    lag.merge(other.lag);
    duration = std::max(duration, other.duration);
    sending = std::max(sending, other.sending);
}

}  // namespace joist::load
