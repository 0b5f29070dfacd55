#include "tools/load/settings/threshold.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "tools/text/ascii.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/quantities.hpp"

namespace joist::load {
namespace {

using Metric = Threshold::Metric;
using Relation = Threshold::Relation;

void read_metric(std::string_view name, Threshold& threshold) {
    constexpr auto named =
        std::to_array<std::pair<std::string_view, Metric>>({{"max", Metric::percentile},
                                                            {"mean", Metric::mean},
                                                            {"error_rate", Metric::error_rate},
                                                            {"check_rate", Metric::check_rate},
                                                            {"requests", Metric::requests},
                                                            {"failed", Metric::failed},
                                                            {"rate", Metric::rate},
                                                            {"count", Metric::count}});
    for (const auto& [known, metric] : named) {
        if (name != known) continue;
        threshold.metric = metric;
        return;
    }
    if (name.starts_with('p')) {
        const auto [end, error] = std::from_chars(name.data() + 1, name.data() + name.size(),
                                                  threshold.percent, std::chars_format::fixed);
        if (error == std::errc() && end == name.data() + name.size() && threshold.percent > 0 &&
            threshold.percent <= 100)
            return;
    }
    throw std::runtime_error(
        fmt::format("`{}` is not a figure; there are percentiles such as p99 and p99.9, max, mean, "
                    "error_rate, check_rate, requests, failed, rate and count",
                    printable(name)));
}

double read_limit(std::string_view text, Metric metric) {
    switch (metric) {
    case Metric::percentile:
    case Metric::mean: return Seconds(parse_duration(text)).count() * 1000;
    case Metric::error_rate:
    case Metric::check_rate: return parse_share(text);
    case Metric::rate: return parse_rate(text);
    case Metric::count:
    case Metric::requests:
    case Metric::failed: break;
    }
    return static_cast<double>(parse_count(text, 0, std::uint64_t{1} << 53));
}

// Takes `, stop` or `, stop after 10s` from the end of the text.
std::optional<Duration> take_stop(std::string_view& text) {
    const std::size_t comma = text.find_last_of(",<>=");
    if (comma == std::string_view::npos || text[comma] != ',') return std::nullopt;
    const std::string_view words = trimmed(text.substr(comma + 1));
    constexpr std::string_view delayed = "stop after ";
    if (words != "stop" && !words.starts_with(delayed))
        throw std::runtime_error("after a threshold may come `, stop` or `, stop after 10s`");
    text = text.substr(0, comma);
    return words == "stop" ? Duration::zero()
                           : parse_duration(trimmed(words.substr(delayed.size())));
}

}  // namespace

Threshold Threshold::parse(std::string_view text) {
    constexpr auto relations =
        std::to_array<std::pair<std::string_view, Relation>>({{"<=", Relation::at_most},
                                                              {"=<", Relation::at_most},
                                                              {">=", Relation::at_least},
                                                              {"==", Relation::equal},
                                                              {"<", Relation::below},
                                                              {">", Relation::above}});
    Threshold threshold;
    threshold.stops_after = take_stop(text);
    threshold.rule = trimmed(text);
    const std::string_view front = text.substr(0, text.find_last_of("<>=") + 1);
    const auto* relation = std::ranges::find_if(
        relations, [front](const auto& known) { return front.ends_with(known.first); });
    if (relation == relations.end()) {
        throw std::runtime_error(
            "a threshold is [STEP] FIGURE < LIMIT, with any of < <= > >= ==, such as `login p99 < "
            "250ms` or `error_rate < 0.01`");
    }
    threshold.relation = relation->second;
    const std::string_view left = trimmed(front.substr(0, front.size() - relation->first.size()));
    const std::size_t metric_at = left.find_last_of(" \t") + 1;
    read_metric(left.substr(metric_at), threshold);
    std::string_view subject = trimmed(left.substr(0, metric_at));
    if (subject.size() >= 2 && subject.front() == subject.back() &&
        (subject.front() == '"' || subject.front() == '\''))
        subject = subject.substr(1, subject.size() - 2);
    threshold.subject = subject;
    threshold.limit = read_limit(trimmed(text.substr(front.size())), threshold.metric);
    if (threshold.stops_after && threshold.is_of_count() &&
        (threshold.relation == Relation::above || threshold.relation == Relation::at_least))
        throw std::runtime_error(
            "a count is not too low until the run is over, so it cannot `stop`");
    return threshold;
}

bool Threshold::holds_for(double value) const {
    switch (relation) {
    case Relation::below: return value < limit;
    case Relation::at_most: return value <= limit;
    case Relation::above: return value > limit;
    case Relation::at_least: return value >= limit;
    case Relation::equal: break;
    }
    return value == limit;
}

}  // namespace joist::load
