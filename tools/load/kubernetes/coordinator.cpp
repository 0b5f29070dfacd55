#include "tools/load/kubernetes/coordinator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/load/kubernetes/cluster_job.hpp"
#include "tools/load/kubernetes/remote_shard.hpp"
#include "tools/load/reports/merging.hpp"
#include "tools/load/run/status_line.hpp"
#include "tools/runtime/machine_limits.hpp"

namespace joist::load {
namespace {

using namespace std::chrono_literals;

// A shard's clock that seems to be off by less is taken to agree with the others', and its messages
// to have been slow.
constexpr WallTime least_clock_skew = 500ms;

class Coordinator {
public:
    Coordinator(const ClusterOptions& options, std::span<const SecretData> payload, bool is_quiet)
        : options_(options),
          kubectl_(options),
          job_(kubectl_, options, payload),
          status_(is_quiet) {
        for (std::size_t i = 0; i < options.shards; ++i) shards_.emplace_back(job_.name(), i);
    }

    Results run(const Results& blank) {
        if (await_stage(Heartbeat::Stage::ready) && start_together()) await_reports();
        const bool is_interrupted = kubectl_.interruptions() != 0;
        if (!all_of([](const RemoteShard& shard) { return !shard.is_awaited(); })) stop_shards();
        return merge(blank, is_interrupted);
    }

private:
    using Clock = RemoteShard::Clock;

    bool all_of(auto holds) const { return std::ranges::all_of(shards_, holds); }
    bool can_go_on() const {
        // A shard stops by itself at a threshold that says so, or if a feeder runs out.
        const auto is_well = [](const RemoteShard& shard) {
            const std::optional<Results>& results = shard.results();
            return !shard.fault() &&
                   (!results || (results->stopped_by.empty() && results->faults.empty()));
        };
        return kubectl_.interruptions() == 0 && all_of(is_well);
    }
    std::string timeout_in_words() const { return show_duration(options_.shard_timeout); }

    // Waits a moment for news, and takes it in.
    void step() {
        kubectl_.wait(100ms);
        // Logs come first, so that a report is seen before the end of its pod.
        for (RemoteShard& shard : shards_) {
            shard.follow_log(kubectl_, [&](std::string_view line) {
                status_.write_above(fmt::format("shard {}: {}", shard.index(), line));
            });
        }
        if (const auto pods = job_.poll(started_at_ ? 2s : 500ms)) {
            for (RemoteShard& shard : shards_) shard.see_pods(*pods);
        }
        if (!is_stopping_) check_early_reports();
        status_.show([this] { return progress(); });
    }

    void check_early_reports() {
        for (RemoteShard& shard : shards_) {
            if (shard.results() && shard.results()->is_interrupted)
                shard.fail("was stopped by a signal, or its script halted");
            if (shard.results() && !started_at_) shard.fail("ended in its set-up");
        }
    }

    std::string with_trouble(const std::string& text) const {
        const std::string trouble = job_.trouble();
        return trouble.empty() ? text : fmt::format("{}; kubectl says: {}", text, trouble);
    }

    bool await_stage(Heartbeat::Stage stage) {
        const auto is_there = [stage](const RemoteShard& shard) {
            return shard.has_reached(stage);
        };
        const Clock::time_point deadline = Clock::now() + options_.shard_timeout;
        while (can_go_on() && !all_of(is_there) && Clock::now() < deadline) step();
        if (!can_go_on()) return false;
        const std::string refusal =
            all_of(&RemoteShard::has_pod) ? "" : job_.why_pods_are_missing();
        for (RemoteShard& shard : shards_) {
            if (is_there(shard)) continue;
            const std::string why = stage != Heartbeat::Stage::ready     ? "no order reached it"
                                    : shard.has_pod() || refusal.empty() ? shard.why_not_ready()
                                                                         : refusal;
            shard.fail(
                with_trouble(fmt::format("never started: after {}, {}", timeout_in_words(), why)));
        }
        return can_go_on();
    }

    bool start_together() {
        const Clock::time_point probed_at = Clock::now();
        job_.give({Order::Kind::probe});
        if (!await_stage(Heartbeat::Stage::probed)) return false;
        const auto lead = 1s + 2 * std::chrono::ceil<WallTime>(Clock::now() - probed_at);

        for (const RemoteShard& shard : shards_) skews_.push_back(shard.clock_offset());
        std::vector<WallTime> sorted = skews_;
        std::ranges::sort(sorted);
        const WallTime usual_offset = sorted[sorted.size() / 2];
        Order start{Order::Kind::start};
        const WallTime moment = wall_time() + usual_offset + lead;
        for (WallTime& skew : skews_) {
            skew -= usual_offset;
            if (std::chrono::abs(skew) < least_clock_skew) skew = 0ms;
            start.start_times.push_back(moment + skew);
        }
        job_.give(std::move(start));
        started_at_ = Clock::now() + lead;
        return true;
    }

    void await_reports() {
        while (can_go_on() &&
               !all_of([](const RemoteShard& shard) { return !shard.is_awaited(); })) {
            step();
            const Clock::time_point long_ago = Clock::now() - options_.shard_timeout;
            for (RemoteShard& shard : shards_) {
                if (shard.is_awaited() && shard.last_heard() < long_ago) {
                    shard.fail(with_trouble("has been silent for " + timeout_in_words()));
                    shard.give_up();
                } else if (!shard.has_reached(Heartbeat::Stage::running) &&
                           *started_at_ < long_ago) {
                    shard.fail(with_trouble("never started: the order to start did not reach it"));
                }
            }
        }
    }

    // The shards still report what they have done. One more Ctrl-C goes without that.
    void stop_shards() {
        is_stopping_ = true;
        job_.give({Order::Kind::stop});
        const std::size_t borne = std::max<std::size_t>(kubectl_.interruptions(), 1);
        const Clock::time_point deadline =
            Clock::now() + std::min<Duration>(options_.shard_timeout, 1min);
        while (kubectl_.interruptions() <= borne && Clock::now() < deadline &&
               !all_of([](const RemoteShard& shard) { return !shard.is_awaited(); }))
            step();
    }

    std::string progress() const {
        if (is_stopping_) return "stopping the shards";
        const auto is_unready = [](auto& shard) {
            return !shard.has_reached(Heartbeat::Stage::ready);
        };
        if (const auto late = std::ranges::find_if(shards_, is_unready); late != shards_.end()) {
            return with_trouble(fmt::format("{}: waiting for {} of {} shards; shard {}: {}",
                                            job_.name(), std::ranges::count_if(shards_, is_unready),
                                            shards_.size(), late->index(), late->why_not_ready()));
        }
        if (!started_at_ || Clock::now() < *started_at_) return with_trouble("starting the shards");
        Heartbeat all;
        for (const RemoteShard& shard : shards_) {
            const Heartbeat& one = *shard.heartbeat();
            all.requests += one.requests;
            all.failed += one.failed;
            all.dropped += one.dropped;
            if (shard.results()) continue;
            all.rate += one.rate;
            all.users += one.users;
            all.p99 = std::max(all.p99, one.p99);
        }
        return fmt::format(
            "{} s  {} shards  {} requests  {} failed{}  {}  {} users{}",
            std::chrono::floor<std::chrono::seconds>(Clock::now() - *started_at_).count(),
            shards_.size(), show_count(all.requests), show_count(all.failed),
            all.dropped != 0 ? fmt::format("  {} dropped", show_count(all.dropped)) : "",
            show_rate(static_cast<double>(all.rate)), show_count(all.users),
            all.p99 != 0s ? "  worst p99 " + show_duration(all.p99) : "");
    }

    Results merge(const Results& blank, bool is_interrupted) const {
        std::vector<Results> parts;
        for (const RemoteShard& shard : shards_) {
            if (!shard.results()) continue;
            Results& part = parts.emplace_back(*shard.results());
            if (skews_.empty()) continue;
            for (WallTime* time : {&part.started_at, &part.overlap.first_start,
                                   &part.overlap.last_start, &part.overlap.first_end})
                *time -= skews_[shard.index()];
        }
        Results all = parts.empty() ? blank : merge_shards(std::move(parts));
        // The shards that were stopped because of another's fault say that they were interrupted.
        all.is_interrupted = is_interrupted;
        for (const RemoteShard& shard : shards_) {
            if (shard.fault()) all.faults.push_back(*shard.fault());
            if (skews_.empty() || skews_[shard.index()] == 0ms) continue;
            all.notes.push_back(fmt::format(
                "the clock of shard {} is {:+.1f} s from the others', and that was allowed for",
                shard.index(), Seconds(skews_[shard.index()]).count()));
        }
        return all;
    }

    const ClusterOptions& options_;
    Kubectl kubectl_;
    ClusterJob job_;
    StatusLine status_;
    std::vector<RemoteShard> shards_;
    // Both are set with the order to start. A skew is how far a shard's clock is ahead of most.
    std::optional<Clock::time_point> started_at_;
    std::vector<WallTime> skews_;
    bool is_stopping_ = false;
};

}  // namespace

Results run_on_cluster(const ClusterOptions& options, std::span<const SecretData> payload,
                       const Results& blank, bool is_quiet) {
    raise_descriptor_limit();
    return Coordinator(options, payload, is_quiet).run(blank);
}

}  // namespace joist::load
