#include "tools/load/kubernetes/remote_shard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "tools/load/kubernetes/compression.hpp"
#include "tools/load/kubernetes/manifest.hpp"
#include "tools/load/reports/reports.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

constexpr std::chrono::milliseconds time_between_log_tries{500};
// A pod that has ended may have taken its log with it.
constexpr std::size_t most_failed_final_logs = 3;

}  // namespace

void RemoteShard::fail(std::string_view what) {
    if (fault_) return;
    fault_ = pod_ ? fmt::format("shard {} (pod {}) {}", index_, printable(pod_->name), what)
                  : fmt::format("shard {} {}", index_, what);
}

std::string RemoteShard::why_not_ready() const {
    if (!pod_) return "it has no pod";
    if (!pod_->has_log) return pod_->detail.empty() ? "its pod is pending" : pod_->detail;
    if (heartbeat_) return "its set-up has not ended";
    return log_complaint_.empty() ? "it has said nothing"
                                  : "its log cannot be read: " + log_complaint_;
}

void RemoteShard::see_pods(std::span<const PodStatus> pods) {
    if (results_ || is_gone_) return;
    bool is_there = false;
    for (const PodStatus& pod : pods) {
        if (pod.shard != index_) continue;
        if (pod_ && pod_->name != pod.name) {
            fail(fmt::format("was started again, as pod {}", printable(pod.name)));
            continue;
        }
        pod_ = pod;
        is_there = true;
    }
    if (!pod_) return;
    if (pod_->was_restarted) fail("was restarted");
    if (!is_there || pod_->is_being_deleted) fail("was deleted or evicted");
    const bool is_stillborn = pod_->stage == PodStatus::Stage::hopeless ||
                              (pod_->stage == PodStatus::Stage::ended && !pod_->has_log);
    if (is_stillborn) fail((heartbeat_ ? "died: " : "never started: ") + pod_->detail);
    is_gone_ = !is_there || pod_->was_restarted || is_stillborn;
}

void RemoteShard::follow_log(Kubectl& kubectl, const std::function<void(std::string_view)>& show) {
    if (log_ != nullptr) {
        std::string& text = log_->output;
        std::size_t start = 0;
        for (std::size_t end = 0; (end = text.find('\n', start)) != std::string::npos;
             start = end + 1)
            read_line(std::string_view(text).substr(start, end - start), show);
        text.erase(0, start);
        if (log_->is_over) {
            end_log();
        } else if (!results_ && Clock::now() > last_line_at_ + longest_log_pause_) {
            // A kubectl that has given nothing yet may only be slow.
            if (is_at_log_start_) longest_log_pause_ *= 2;
            kubectl.end(*std::exchange(log_, nullptr));
        }
    }
    if (log_ != nullptr || !pod_ || !pod_->has_log || results_ || is_gone_ ||
        Clock::now() < next_try_)
        return;
    is_log_final_ = pod_->stage == PodStatus::Stage::ended;
    lines_read_ = 0;
    is_at_log_start_ = true;
    last_line_at_ = Clock::now();
    log_ = kubectl.start(
        {"logs", "--follow", fmt::format("--container={}", shard_container), pod_->name});
}

void RemoteShard::end_log() {
    const std::shared_ptr<KubectlCall> log = std::exchange(log_, nullptr);
    next_try_ = Clock::now() + time_between_log_tries;
    log_complaint_ = log->has_succeeded() ? "" : log->complaint();
    if (results_ || !is_log_final_) return;
    if (!log->has_succeeded() && ++failed_final_logs_ < most_failed_final_logs) return;
    is_gone_ = true;
    if (!log->has_succeeded())
        return fail(fmt::format("ended ({}), and its log cannot be read: {}", pod_->detail,
                                log_complaint_));
    // What it wrote is the error for which it could not start.
    if (!heartbeat_ && !first_output_.empty())
        return fail(fmt::format("never started ({}): {}", pod_->detail, first_output_));
    fail(fmt::format("{}: {}", heartbeat_ ? "died" : "never started", pod_->detail));
}

void RemoteShard::read_line(std::string_view text,
                            const std::function<void(std::string_view)>& show) {
    last_line_at_ = Clock::now();
    if (std::exchange(is_at_log_start_, false) && std::exchange(first_log_line_, text) != text)
        lines_shown_ = 0;
    LogLine line = read_log_line(run_, text);
    if (!line.output.empty() && ++lines_read_ > lines_shown_) {
        lines_shown_ = lines_read_;
        if (first_output_.empty()) first_output_ = printable(line.output);
        show(printable(line.output));
    }
    if (const auto* piece = std::get_if<ReportPiece>(&line.message)) add_piece(*piece);
    const Heartbeat* beat = std::get_if<Heartbeat>(&line.message);
    if (beat == nullptr) return;
    const bool is_news = !heartbeat_ || beat->stage > heartbeat_->stage ||
                         (beat->stage == heartbeat_->stage && beat->clock > heartbeat_->clock);
    if (!is_news) return;
    heartbeat_ = *beat;
    last_heard_ = Clock::now();
    clock_offset_ = std::max(clock_offset_, beat->clock - wall_time());
}

void RemoteShard::add_piece(const ReportPiece& piece) {
    pieces_.try_emplace(piece.number, piece.bytes);
    if (pieces_.size() != piece.count || results_) return;
    std::string packed;
    for (const auto& [number, bytes] : std::exchange(pieces_, {})) packed += bytes;
    try {
        results_ = read_json_report(decompress_bytes(packed));
    } catch (const std::runtime_error& error) {
        fail(fmt::format("sent a report that cannot be read: {}", error.what()));
        is_gone_ = true;
    }
}

}  // namespace joist::load
