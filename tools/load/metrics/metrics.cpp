#include "tools/load/metrics/metrics.hpp"

#include <algorithm>

namespace joist::load {

Ending Sample::ending() const {
    if (error == timeout_cause || holds_timeout) return Ending::timed_out;
    if (is_cut_short || (!error.empty() && status == 0)) return Ending::broken_off;
    return has_failed() ? Ending::failed : Ending::succeeded;
}

void Failures::merge(const Failures& other) {
    count += other.count;
    if (other.example && (!example || other.example->ended < example->ended))
        example = other.example;
}

FailureExample* StepStats::add(const Sample& sample) {
    if (!sample.is_cut_short) ++requests;
    if (sample.status != 0) ++status[sample.status];
    ++protocols[std::size_t(sample.protocol)];
    const Ending ending = sample.ending();
    for (std::size_t i = 0; i < phases.size(); ++i) {
        if (sample.phases.has(Phase(i))) phases[i][ending].add(sample.phases[Phase(i)]);
    }
    if (sample.is_redirect) {
        ++redirects;
    } else {
        if (sample.is_outside_totals && !sample.is_cut_short) ++outside_totals;
        latency[ending].add(sample.latency());
        service[ending].add(sample.ended - sample.began);
    }
    if (!sample.has_failed()) return nullptr;
    ++failed;
    if (sample.is_outside_totals) ++failed_outside_totals;
    if (sample.fails_alone) ++failed_alone;
    if (sample.error.empty() && !sample.has_wrong_status) return nullptr;
    if (!sample.error.empty()) ++errors[sample.error];
    Failures& alike = !sample.error.empty() ? failures[sample.error]
                                            : failures["status " + std::to_string(sample.status)];
    if (alike.count++ != 0) return nullptr;
    alike.example = {.ended = sample.ended, .latency = sample.latency(), .status = sample.status};
    return &*alike.example;
}

void StepStats::merge(const StepStats& other, std::chrono::seconds delay) {
    requests += other.requests;
    failed += other.failed;
    redirects += other.redirects;
    outside_totals += other.outside_totals;
    failed_outside_totals += other.failed_outside_totals;
    failed_alone += other.failed_alone;
    for (const auto& [code, count] : other.status) status[code] += count;
    for (const auto& [cause, count] : other.errors) errors[cause] += count;
    for (auto [cause, alike] : other.failures) {
        if (alike.example) alike.example->ended += delay;
        failures[cause].merge(alike);
    }
    for (std::size_t i = 0; i < protocols.size(); ++i) protocols[i] += other.protocols[i];
    latency.merge(other.latency);
    service.merge(other.service);
    for (std::size_t i = 0; i < phases.size(); ++i) phases[i].merge(other.phases[i]);
    series.merge(other.series, second_of(delay));
}

std::optional<double> Metrics::rate_of(std::uint64_t count) const {
    if (sending == Duration::zero()) return std::nullopt;
    return static_cast<double>(count) / Seconds(sending).count();
}

void Metrics::add_to_counter(std::string_view name, std::uint64_t amount) {
    std::uint64_t& count = custom_counters[name];
    count += std::min(amount, highest_count - count);
}

void Metrics::merge(const Metrics& other, std::chrono::seconds delay) {
    for (const auto& [name, count] : names) this->*count += other.*count;
    total.merge(other.total, delay);
    for (const auto& [name, stats] : other.steps) steps[name].merge(stats, delay);
    for (const auto& [name, count] : other.custom_counters) add_to_counter(name, count);
    for (const auto& [name, times] : other.custom_timers) custom_timers[name].merge(times);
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
    for (const auto& [number, second] : other.seconds)
        seconds[number + second_of(delay)].merge(second);
    lateness.merge(other.lateness);
    lag.merge(other.lag);
    duration = std::max(duration, other.duration + delay);
    sending = std::max(sending, other.sending);
}

}  // namespace joist::load
