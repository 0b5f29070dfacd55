// Pushes the figures of a run to a receiver of OpenTelemetry's protocol, as protocol buffers over
// HTTP, from a thread of its own. Any one other thread at a time may call its members.
//
// Each push has the totals since the start, so the next one makes up for one that fails.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "tools/load/exporters/http_post.hpp"
#include "tools/load/exporters/live_figures.hpp"

namespace joist::load {

class OtlpPusher {
public:
    // `target` names the test. Headers come from OTEL_EXPORTER_OTLP_HEADERS. Throws
    // std::runtime_error.
    OtlpPusher(std::string_view url, std::string_view target);

    void show(std::shared_ptr<const LiveFigures> figures);
    // Pushes for the last time. Gives what went wrong with the pushes, if anything did.
    std::optional<std::string> finish();

private:
    void keep_pushing(const std::stop_token& stop);
    // Gives whether the receiver took it all.
    bool push(const std::stop_token& stop);

    const Url url_;
    const HttpPoster poster_;
    const Family::Labels resource_;
    const std::chrono::system_clock::time_point started_ = std::chrono::system_clock::now();

    std::mutex mutex_;
    std::shared_ptr<const LiveFigures> figures_ = std::make_shared<LiveFigures>();

    // These are the pushing thread's, and the caller's once that has ended.
    std::uint64_t pushes_ = 0;
    std::uint64_t failures_ = 0;
    std::string last_problem_;

    std::jthread thread_;
};

}  // namespace joist::load
