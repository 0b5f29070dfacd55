// All the ways in which figures leave a load test while it runs. The main thread owns it, and lends
// it to the thread that collects the metrics for the time of each run.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/load/exporters/live_figures.hpp"
#include "tools/load/http/url_mask.hpp"

namespace joist::load {

class OtlpPusher;
class PrometheusEndpoint;
class RequestLog;

// The values of the flags of the same names.
struct ExportOptions {
    std::optional<std::string> prometheus;
    std::optional<std::string> otlp;
    std::optional<std::filesystem::path> log;
};

class Exports {
public:
    // `target` names the test, and has no secrets. Throws std::runtime_error.
    Exports(const ExportOptions& options, std::string_view target, const UrlMask& mask);
    ~Exports();

    // Null without --log.
    RequestLog* log() const { return log_.get(); }

    // The metrics of the present run, at that time from its start.
    void update(const Metrics& metrics, Duration now);
    // The figures of any later run are added to these, so that no counter ever falls.
    void end_run(const Metrics& metrics);
    // Ends the log and the pushes, and adds a note on each that went wrong. Gives false if the log
    // is not whole.
    bool finish(std::vector<std::string>& notes);
    // See PrometheusEndpoint.
    void await_last_scrape();

private:
    void publish(LiveFigures figures);

    std::unique_ptr<PrometheusEndpoint> prometheus_;
    std::unique_ptr<OtlpPusher> otlp_;
    std::unique_ptr<RequestLog> log_;
    LiveFigures earlier_runs_;
};

}  // namespace joist::load
