#include "tools/load/exporters/otlp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <cstdlib>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>

#include "tools/load/exporters/signals.hpp"
#include "tools/load/http/request.hpp"
#include "tools/text/ascii.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::load {
namespace {

using Message = protozero::pbf_writer;
using WallTime = std::chrono::system_clock::time_point;

constexpr std::chrono::seconds time_between_pushes{5};
constexpr std::chrono::seconds longest_push{10};
constexpr const char* headers_variable = "OTEL_EXPORTER_OTLP_HEADERS";

// The numbers of the fields in OpenTelemetry's metrics.proto, by message.
namespace fields {
constexpr int request_resource_metrics = 1;
constexpr int resource_metrics_resource = 1, resource_metrics_scope_metrics = 2;
constexpr int resource_attributes = 1;
constexpr int key_value_key = 1, key_value_value = 2, any_value_string = 1;
constexpr int scope_metrics_scope = 1, scope_metrics_metrics = 2, scope_name = 1;
constexpr int metric_name = 1, metric_description = 2, metric_unit = 3;
constexpr int metric_gauge = 5, metric_sum = 7, metric_histogram = 9;
constexpr int data_points = 1, data_temporality = 2, sum_is_monotonic = 3;
constexpr int point_start_time = 2, point_time = 3;
constexpr int number_as_int = 6, number_attributes = 7;
constexpr int histogram_count = 4, histogram_sum = 5, histogram_buckets = 6, histogram_bounds = 7;
constexpr int histogram_attributes = 9;
constexpr int response_partial_success = 1, partial_success_rejected = 1;
}  // namespace fields

void write_attributes(Message& parent, int field, const Family::Labels& labels) {
    for (const auto& [name, value] : labels) {
        Message attribute(parent, field);
        attribute.add_string(fields::key_value_key, name.data(), name.size());
        Message(attribute, fields::key_value_value).add_string(fields::any_value_string, value);
    }
}

void write_metric(Message& scope, std::string_view name, const Family& family, WallTime started,
                  WallTime now) {
    constexpr std::array units{"", "s", "By"};
    constexpr std::array kinds{fields::metric_sum, fields::metric_gauge, fields::metric_histogram};
    constexpr int cumulative = 2;
    const auto nanoseconds = [](WallTime time) {
        return static_cast<std::uint64_t>(Duration(time.time_since_epoch()).count());
    };
    Message metric(scope, fields::scope_metrics_metrics);
    metric.add_string(fields::metric_name, fmt::format("joist.{}", name));
    metric.add_string(fields::metric_description, family.help.data(), family.help.size());
    metric.add_string(fields::metric_unit, units[std::size_t(family.unit)]);
    Message data(metric, kinds[std::size_t(family.kind)]);
    for (const auto& [labels, point] : family.points) {
        Message out(data, fields::data_points);
        out.add_fixed64(fields::point_start_time, nanoseconds(started));
        out.add_fixed64(fields::point_time, nanoseconds(now));
        if (family.kind != Family::Kind::histogram) {
            out.add_sfixed64(fields::number_as_int, static_cast<std::int64_t>(point.count));
            write_attributes(out, fields::number_attributes, labels);
            continue;
        }
        out.add_fixed64(fields::histogram_count, point.count);
        out.add_double(fields::histogram_sum, point.sum);
        out.add_packed_fixed64(fields::histogram_buckets, point.buckets.begin(),
                               point.buckets.end());
        out.add_packed_double(fields::histogram_bounds, bucket_bounds.begin(), bucket_bounds.end());
        write_attributes(out, fields::histogram_attributes, labels);
    }
    if (family.kind != Family::Kind::gauge) data.add_enum(fields::data_temporality, cumulative);
    if (family.kind == Family::Kind::counter) data.add_bool(fields::sum_is_monotonic, true);
}

// A nested message is complete only once its writer has been destroyed.
void write_request(std::string& bytes, const LiveFigures& figures, const Family::Labels& resource,
                   WallTime started) {
    Message request(bytes);
    Message of_resource(request, fields::request_resource_metrics);
    {
        Message described(of_resource, fields::resource_metrics_resource);
        write_attributes(described, fields::resource_attributes, resource);
    }
    Message scope(of_resource, fields::resource_metrics_scope_metrics);
    Message(scope, fields::scope_metrics_scope).add_string(fields::scope_name, "joist");
    const WallTime now = std::chrono::system_clock::now();
    for (const auto& [name, family] : figures.families)
        write_metric(scope, name, family, started, now);
}

// A receiver may answer with a success, and still turn some points down. An answer that is no
// protocol buffer says nothing of that.
std::int64_t rejected_points(const std::string& body) try {
    protozero::pbf_reader response(body);
    if (!response.next(fields::response_partial_success,
                       protozero::pbf_wire_type::length_delimited))
        return 0;
    protozero::pbf_reader partial = response.get_message();
    return partial.next(fields::partial_success_rejected, protozero::pbf_wire_type::varint)
               ? partial.get_int64()
               : 0;
} catch (const protozero::exception&) {
    return 0;
}

Url receiver_at(std::string_view text) {
    std::optional<Url> url = Url::parse(text);
    if (!url) throw std::runtime_error("it needs a URL, such as http://127.0.0.1:4318");
    if (url->target == "/") url->target = "/v1/metrics";
    return *url;
}

std::string trimmed_and_decoded(std::string_view text) { return unescaped(trimmed(text)); }

// The variable is likely to hold a key, so an error does not quote it.
std::string otlp_headers() {
    std::string lines = "Content-Type: application/x-protobuf\r\n";
    const char* variable = std::getenv(headers_variable);
    for (std::string_view rest = variable != nullptr ? variable : ""; !rest.empty();) {
        const std::string_view pair = rest.substr(0, rest.find(','));
        rest.remove_prefix(std::min(pair.size() + 1, rest.size()));
        const std::size_t sign = pair.find('=');
        const std::string name = trimmed_and_decoded(pair.substr(0, sign));
        const std::string value = trimmed_and_decoded(pair.substr(sign + 1));
        if (sign == pair.npos || !is_token(name) || !is_header_value(value))
            throw std::runtime_error(
                fmt::format("{} is not a list of NAME=VALUE", headers_variable));
        lines += fmt::format("{}: {}\r\n", name, value);
    }
    return lines;
}

// Shards and runs that had the same instance would overwrite each other's totals.
Family::Labels resource_of(std::string_view target) {
    std::random_device random;
    return {{"service.name", "joist"},
            {"service.instance.id", fmt::format("{:08x}{:08x}", random(), random())},
            {"joist.target", printable(target)}};
}

}  // namespace

OtlpPusher::OtlpPusher(std::string_view url, std::string_view target)
    : url_(receiver_at(url)),
      poster_(url_, otlp_headers()),
      resource_(resource_of(target)),
      thread_(start_without_signals([this](const std::stop_token& stop) { keep_pushing(stop); })) {}

void OtlpPusher::show(std::shared_ptr<const LiveFigures> figures) {
    const std::lock_guard lock(mutex_);
    figures_ = std::move(figures);
}

bool OtlpPusher::push(const std::stop_token& stop) {
    std::shared_ptr<const LiveFigures> figures;
    {
        const std::lock_guard lock(mutex_);
        figures = figures_;
    }
    std::string request;
    write_request(request, *figures, resource_, started_);
    std::string problem;
    try {
        const Reply reply = poster_.post(request, longest_push, stop);
        if (reply.status / 100 != 2) {
            problem = fmt::format("it answered with the status {}", reply.status);
        } else if (const std::int64_t rejected = rejected_points(reply.body); rejected > 0) {
            problem = fmt::format("it rejected {} of the points", rejected);
        }
    } catch (const std::runtime_error& error) {
        // A push that gives way to the last one has not failed.
        if (stop.stop_requested()) return true;
        problem = error.what();
    }
    ++pushes_;
    if (problem.empty()) return true;
    last_problem_ = problem;
    if (failures_++ == 0) {
        write_error(fmt::format("joist: warning: cannot push to {}: {}\n",
                                printable(url_.endpoint.url()), problem));
    }
    return false;
}

void OtlpPusher::keep_pushing(const std::stop_token& stop) {
    std::mutex idle;
    std::unique_lock lock(idle);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, time_between_pushes,
                             [&stop] { return stop.stop_requested(); }))
        push(stop);
}

std::optional<std::string> OtlpPusher::finish() {
    thread_.request_stop();
    thread_.join();
    bool has_arrived = false;
    // TLS may write to a closed socket, which must not raise a signal.
    start_without_signals([&](const std::stop_token&) { has_arrived = push({}); }).join();
    if (failures_ == 0) return std::nullopt;
    return fmt::format("{} of {} pushes to {} failed{}: {}", failures_, pushes_,
                       url_.endpoint.url(), has_arrived ? "" : ", so it lacks the final figures",
                       last_problem_);
}

}  // namespace joist::load
