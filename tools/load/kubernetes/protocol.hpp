// What the coordinator and its shards say to each other. Any thread may use these.
//
// A pod needs no rights in the cluster, and no network but that to its target. A shard speaks by
// writing lines to its log, which the coordinator follows. The coordinator speaks by setting an
// annotation on every pod, which the kubelet shows to the shard as a file.
//
//   1. Each shard runs the set-up, and says that it is ready.
//   2. The coordinator orders `probe`, and each shard says when it has seen that. This shows how
//      long an order takes to arrive, and how each shard's clock differs from the coordinator's.
//   3. The coordinator orders `start`, with a time for each shard that leaves room for the delay.
//   4. Each shard says how it is doing, and at the end sends its JSON report.
//
// Every message may be read twice, since a log that breaks off is read again from its beginning.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace joist::load {

// Changes whenever a coordinator and a shard of different versions could misunderstand each other.
constexpr int cluster_protocol = 1;

constexpr const char* order_annotation = "joist-order";
// Where a shard finds that annotation, below the folder that its volumes are mounted in.
constexpr const char* order_folder = "orders";
constexpr const char* order_file = "order";

// Unix time, by the clock of one machine.
using WallTime = std::chrono::milliseconds;
WallTime wall_time();

struct Order {
    enum class Kind : std::uint8_t {
        unattended,  // there is no coordinator: start at once, and write only the report
        wait,
        probe,
        start,
        stop,
    };

    std::string text() const;
    // Gives nothing if the text is not an order.
    static std::optional<Order> parse(std::string_view text);

    Kind kind = Kind::wait;
    std::vector<WallTime> start_times{};  // for each shard, by its own clock
};

// Sent at each change of stage, and once a second.
struct Heartbeat {
    enum class Stage : std::uint8_t { setting_up, ready, probed, running };

    Stage stage = Stage::setting_up;
    WallTime clock{};
    std::uint64_t requests = 0;
    std::uint64_t failed = 0;
    std::uint64_t dropped = 0;
    // These are of the last whole second.
    std::uint64_t rate = 0;
    std::uint64_t users = 0;
    std::chrono::microseconds p99{};
};

// The compressed report is cut up, since a container runtime breaks long lines.
struct ReportPiece {
    std::size_t number = 0;
    std::size_t count = 0;
    std::string bytes{};
};

// A line of a log is a message only if it has the run's name in it. The name is random, so nothing
// that a server sent and a script printed can pass for a message.
std::string line_for(std::string_view run, const Heartbeat& heartbeat);
std::string lines_for_report(std::string_view run, std::string_view json);

struct LogLine {
    // What the script wrote: the whole line, or what it left unended before a message.
    std::string_view output;
    std::variant<std::monostate, Heartbeat, ReportPiece> message{};
};

LogLine read_log_line(std::string_view run, std::string_view line);

}  // namespace joist::load
