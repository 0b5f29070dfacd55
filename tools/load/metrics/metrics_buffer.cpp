#include "tools/load/metrics/metrics_buffer.hpp"

#include <algorithm>

namespace joist::load {

FailureExample* MetricsBuffer::add(const Sample& sample) {
    Step& step = (sample.is_outside_totals ? outside_totals_ : in_totals_)[sample.step];
    if (!sample.is_outside_totals) {
        duration = std::max(duration, sample.ended);
        sending = std::max(sending, sample.began);
    }
    // The set-up comes before the first second.
    if (!sample.is_outside_totals || sample.began >= Duration::zero()) {
        SecondStats& second = step.seconds[second_of(sample.ended)];
        if (!sample.is_cut_short) ++second.requests;
        if (sample.has_failed()) ++second.failed;
        if (!sample.is_redirect) second.latency[sample.ending()].add(sample.latency());
    }
    return step.stats.add(sample);
}

void MetricsBuffer::add_to(Metrics& metrics) const {
    metrics.merge(*this);
    for (const auto* recorded : {&in_totals_, &outside_totals_}) {
        for (const auto& [name, step] : *recorded) {
            StepStats& stats = metrics.steps[name];
            stats.merge(step.stats);
            for (const auto& [number, second] : step.seconds) stats.series.add(number, second);
        }
    }
    for (const auto& [name, step] : in_totals_) {
        metrics.total.merge(step.stats);
        for (const auto& [number, second] : step.seconds) metrics.seconds[number].merge(second);
    }
}

}  // namespace joist::load
