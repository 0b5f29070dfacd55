#include "tools/load/exporters/exports.hpp"

#include <fmt/format.h>

#include "tools/load/exporters/otlp.hpp"
#include "tools/load/exporters/prometheus.hpp"
#include "tools/load/exporters/request_log.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::load {

// The log is last, so that a mistake in another flag leaves its file as it was.
Exports::Exports(const ExportOptions& options, std::string_view target, const UrlMask& mask) {
    const char* flag = "--prometheus";
    try {
        if (options.prometheus)
            prometheus_ = std::make_unique<PrometheusEndpoint>(*options.prometheus);
        flag = "--otlp";
        if (options.otlp) otlp_ = std::make_unique<OtlpPusher>(*options.otlp, target);
        flag = "--log";
        if (options.log) log_ = std::make_unique<RequestLog>(*options.log, mask);
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(fmt::format("{}: {}", flag, error.what()));
    }
    update({}, {});
    if (prometheus_) write_error(fmt::format("joist: the figures are at {}\n", prometheus_->url()));
}

Exports::~Exports() = default;

void Exports::publish(LiveFigures figures) {
    const auto shared = std::make_shared<const LiveFigures>(std::move(figures));
    if (prometheus_) prometheus_->show(shared);
    if (otlp_) otlp_->show(shared);
}

void Exports::update(const Metrics& metrics, Duration now) {
    if (!prometheus_ && !otlp_) return;
    LiveFigures figures = earlier_runs_;
    figures.add(metrics, now);
    publish(std::move(figures));
}

// No user is at work at the end of time.
void Exports::end_run(const Metrics& metrics) {
    if (!prometheus_ && !otlp_) return;
    earlier_runs_.add(metrics, Duration::max());
    publish(earlier_runs_);
}

bool Exports::finish(std::vector<std::string>& notes) {
    const std::optional<std::string> of_log = log_ ? log_->finish() : std::nullopt;
    const std::optional<std::string> of_pushes = otlp_ ? otlp_->finish() : std::nullopt;
    if (of_log) notes.push_back(*of_log);
    if (of_pushes) notes.push_back(*of_pushes);
    return !of_log;
}

void Exports::await_last_scrape() {
    if (prometheus_) prometheus_->await_last_scrape();
}

}  // namespace joist::load
