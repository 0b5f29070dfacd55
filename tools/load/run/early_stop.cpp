// The ways in which a run ends before its planned time.
#include "tools/load/run/early_stop.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace joist::load {
namespace {

// A figure without samples says nothing yet, and a count that is too low may still grow.
bool is_missed_so_far(const Verdict::ThresholdResult& judgement) {
    return !judgement.has_passed && judgement.value &&
           (!judgement.threshold->is_of_count() || *judgement.value >= judgement.threshold->limit);
}

}  // namespace

void stop_if_missed(LoadTest& test, Results& results, Duration now) {
    const auto is_due = [now](const Threshold& threshold) {
        return threshold.stops_after && now > *threshold.stops_after;
    };
    if (std::ranges::none_of(results.thresholds, is_due)) return;
    const Verdict verdict(results);
    for (const Verdict::ThresholdResult& judgement : verdict.judged_thresholds) {
        if (!is_due(*judgement.threshold) || !is_missed_so_far(judgement)) continue;
        if (!test.stop_early()) return;
        results.stopped_by.push_back(judgement.threshold->rule);
        results.notes.push_back(fmt::format("the run was stopped after {}, at {}",
                                            show_duration(now), judgement.line()));
        return;
    }
}

bool LoadTest::stop_early() {
    const Instant now = runtime_.now();
    if (!gate_.is_reached || has_ended()) return false;
    Instant running = Instant::max();
    if (!stopped_.compare_exchange_strong(running, now)) return false;
    for (UserPool& pool : pools_) pool.stop(time_of(now));
    gate_.opens_at = Instant::min();  // so that a shard which was waiting goes on to its tear-down
    return true;
}

void LoadTest::run_out_of_rows(Host& host, User& user, std::string_view feeder) {
    {
        const std::lock_guard lock(faults_lock_);
        faults_.insert(fmt::format(
            "the feeder {} ran out of its {} rows, which are used once; give it more, or ask for "
            "fewer iterations",
            feeder, show_count(plan_.feeders.find(feeder)->second.row_count())));
    }
    stop_early();
    mark_step_as_group(host, user);
    cut_short(host, user);
}

std::vector<std::string> LoadTest::faults() {
    const std::lock_guard lock(faults_lock_);
    return {faults_.begin(), faults_.end()};
}

}  // namespace joist::load
