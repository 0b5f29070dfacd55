// The coordinator's view of one shard: what its pod and its log have shown. For the main thread.
#pragma once

#include <functional>
#include <map>
#include <span>

#include "tools/load/kubernetes/kubectl.hpp"
#include "tools/load/kubernetes/pod_status.hpp"
#include "tools/load/kubernetes/protocol.hpp"
#include "tools/load/metrics/verdict.hpp"

namespace joist::load {

class RemoteShard {
public:
    using Clock = std::chrono::steady_clock;

    RemoteShard(std::string run, std::size_t index) : run_(std::move(run)), index_(index) {}

    // Takes a fresh list of all the run's pods.
    void see_pods(std::span<const PodStatus> pods);
    // Reads what is new in the log, and gives `show` each line that the script wrote. It opens the
    // log once there is one, and again if it breaks off or stalls.
    void follow_log(Kubectl& kubectl, const std::function<void(std::string_view)>& show);

    // Notes why the shard makes the run invalid, unless something already does. `what` completes a
    // sentence about the shard.
    void fail(std::string_view what);
    // Why it is not ready, to complete such a sentence.
    std::string why_not_ready() const;

    std::size_t index() const { return index_; }
    bool has_pod() const { return pod_.has_value(); }
    const std::optional<Heartbeat>& heartbeat() const { return heartbeat_; }
    bool has_reached(Heartbeat::Stage stage) const {
        return heartbeat_ && heartbeat_->stage >= stage;
    }
    Clock::time_point last_heard() const { return last_heard_; }
    // How far its clock is ahead of this machine's. The time that its quickest message took makes
    // this that much too low.
    WallTime clock_offset() const { return clock_offset_; }
    const std::optional<Results>& results() const { return results_; }
    const std::optional<std::string>& fault() const { return fault_; }
    // Whether a report may still come.
    bool is_awaited() const { return heartbeat_ && !results_ && !is_gone_; }
    bool is_being_deleted() const { return pod_ && pod_->is_being_deleted; }
    void give_up() { is_gone_ = true; }

private:
    void read_line(std::string_view text, const std::function<void(std::string_view)>& show);
    void add_piece(const ReportPiece& piece);
    void end_log();

    std::string run_;
    std::size_t index_;
    std::optional<PodStatus> pod_;
    std::optional<Heartbeat> heartbeat_;
    Clock::time_point last_heard_;
    WallTime clock_offset_ = WallTime::min();
    std::map<std::size_t, std::string> pieces_;
    std::optional<Results> results_;
    std::optional<std::string> fault_;
    bool is_gone_ = false;

    std::shared_ptr<KubectlCall> log_;
    Clock::time_point next_try_;
    // A shard writes every second. Some kubelets send no more once they have rotated a log, and a
    // connection may die unnoticed, so a log that is quiet for this long is opened again.
    Clock::duration longest_log_pause_ = std::chrono::seconds(5);
    Clock::time_point last_line_at_;
    bool is_at_log_start_ = true;
    // A log that starts with another line has been rotated, and all of it is new.
    std::string first_log_line_;
    // The pod had ended before the log was opened, so nothing can be missing from its end.
    bool is_log_final_ = false;
    std::size_t failed_final_logs_ = 0;
    std::string log_complaint_;
    std::string first_output_;
    // Lines of the script's output: in this reading of the log, and in the longest so far.
    std::size_t lines_read_ = 0;
    std::size_t lines_shown_ = 0;
};

}  // namespace joist::load
