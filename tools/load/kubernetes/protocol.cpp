#include "tools/load/kubernetes/protocol.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/load/kubernetes/compression.hpp"
#include "tools/text/base64.hpp"

namespace joist::load {

NLOHMANN_JSON_SERIALIZE_ENUM(Order::Kind, {{Order::Kind::wait, "wait"},
                                           {Order::Kind::unattended, "unattended"},
                                           {Order::Kind::probe, "probe"},
                                           {Order::Kind::start, "start"},
                                           {Order::Kind::stop, "stop"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Heartbeat::Stage, {{Heartbeat::Stage::setting_up, "setting_up"},
                                                {Heartbeat::Stage::ready, "ready"},
                                                {Heartbeat::Stage::probed, "probed"},
                                                {Heartbeat::Stage::running, "running"}})

namespace {

// In Base64 its line stays under the 4096 bytes that a pipe takes in one piece.
constexpr std::size_t report_piece_bytes = 2700;

std::string message_line(std::string_view run, const nlohmann::json& message) {
    return fmt::format("{} {}\n", run, message.dump());
}

Heartbeat heartbeat_in(const nlohmann::json& message) {
    return {.stage = message.at("stage").get<Heartbeat::Stage>(),
            .clock = WallTime(message.at("clock_ms").get<std::int64_t>()),
            .requests = message.at("requests").get<std::uint64_t>(),
            .failed = message.at("failed").get<std::uint64_t>(),
            .dropped = message.at("dropped").get<std::uint64_t>(),
            .rate = message.at("rate").get<std::uint64_t>(),
            .users = message.at("users").get<std::uint64_t>(),
            .p99 = std::chrono::microseconds(message.at("p99_us").get<std::int64_t>())};
}

}  // namespace

WallTime wall_time() {
    return std::chrono::floor<WallTime>(std::chrono::system_clock::now().time_since_epoch());
}

std::string Order::text() const {
    nlohmann::json order{{"order", kind}};
    for (const WallTime time : start_times) order["at_ms"].push_back(time.count());
    return order.dump();
}

std::optional<Order> Order::parse(std::string_view text) {
    try {
        const nlohmann::json json = nlohmann::json::parse(text);
        Order order{json.at("order").get<Kind>()};
        for (const std::int64_t time : json.value("at_ms", std::vector<std::int64_t>()))
            order.start_times.emplace_back(time);
        return order;
    } catch (const nlohmann::json::exception&) {
        return std::nullopt;
    }
}

std::string line_for(std::string_view run, const Heartbeat& heartbeat) {
    return message_line(run, {{"stage", heartbeat.stage},
                              {"clock_ms", heartbeat.clock.count()},
                              {"requests", heartbeat.requests},
                              {"failed", heartbeat.failed},
                              {"dropped", heartbeat.dropped},
                              {"rate", heartbeat.rate},
                              {"users", heartbeat.users},
                              {"p99_us", heartbeat.p99.count()}});
}

std::string lines_for_report(std::string_view run, std::string_view json) {
    const std::string bytes = compress_bytes(json);
    const std::size_t count = (bytes.size() + report_piece_bytes - 1) / report_piece_bytes;
    std::string lines;
    for (std::size_t i = 0; i < count; ++i) {
        const std::string piece = bytes.substr(i * report_piece_bytes, report_piece_bytes);
        lines += message_line(run, {{"piece", i}, {"of", count}, {"report", encode_base64(piece)}});
    }
    return lines;
}

LogLine read_log_line(std::string_view run, std::string_view line) {
    const std::size_t start = line.rfind(fmt::format("{} {{", run));
    if (start == std::string_view::npos) return {line};
    const std::string_view before = line.substr(0, start);
    try {
        const nlohmann::json message = nlohmann::json::parse(line.substr(start + run.size()));
        if (message.contains("stage")) return {before, heartbeat_in(message)};
        std::optional<std::string> bytes = decode_base64(message.at("report").get<std::string>());
        if (!bytes) return {line};
        return {before, ReportPiece{message.at("piece").get<std::size_t>(),
                                    message.at("of").get<std::size_t>(), std::move(*bytes)}};
    } catch (const nlohmann::json::exception&) {
        return {line};
    }
}

}  // namespace joist::load
