// Serves the figures of a run at /metrics, in Prometheus's text format, from a thread of its own.
// Any one other thread at a time may call its members.
#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "ports/system/descriptor.hpp"
#include "tools/load/exporters/live_figures.hpp"

namespace joist::load {

class PrometheusEndpoint {
public:
    // Listens at HOST:PORT, where the port may be 0 for any. Throws std::runtime_error.
    explicit PrometheusEndpoint(std::string_view address);

    const std::string& url() const { return url_; }
    void show(std::shared_ptr<const LiveFigures> figures);
    // If something has been scraping it, waits for about as long as the next scrape should take to
    // come, so that the end of the run is seen too. Ctrl-C ends the wait.
    void await_last_scrape();

private:
    using Clock = std::chrono::steady_clock;
    struct Client;

    void serve(const std::stop_token& stop);
    // False once the connection is to be closed.
    bool advance(Client& client);
    void answer(Client& client);

    Descriptor listener_;
    std::string url_;

    std::mutex mutex_;
    std::shared_ptr<const LiveFigures> figures_ = std::make_shared<LiveFigures>();
    bool is_scraped_ = false;  // since the figures last changed
    Clock::time_point last_scrape_;
    Duration time_between_scrapes_{};  // zero until there have been two

    std::jthread thread_;
};

}  // namespace joist::load
