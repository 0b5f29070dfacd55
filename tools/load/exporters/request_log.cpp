#include "tools/load/exporters/request_log.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <system_error>
#include <type_traits>
#include <utility>

#include "tools/load/exporters/signals.hpp"
#include "tools/text/escaping.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::load {
namespace {

constexpr std::size_t log_chunk_bytes = std::size_t{64} << 10;
// That is 128 MiB, or about half a million requests.
constexpr std::size_t most_waiting_chunks = 2048;
constexpr std::size_t longest_logged_text = 8 << 10;
constexpr std::chrono::milliseconds time_between_writes{50};
// After the run, a reader of a pipe may keep the report waiting for this long at a time.
constexpr std::chrono::seconds longest_wait_for_reader{5};

// A request as it waits in a chunk, where its texts follow it.
struct LogEntry {
    enum Text : std::uint8_t { step, error, scenario, request, texts };

    Instant ended;
    Duration latency;
    Duration service;
    Phases phases;
    std::uint64_t user;
    std::uint64_t iteration;
    int status;
    Protocol protocol;
    bool has_failed;
    bool is_redirect;
    bool is_outside_totals;
    std::array<std::uint16_t, texts> sizes;
};
static_assert(std::is_trivially_copyable_v<LogEntry>);

using EntryTexts = std::array<std::string_view, LogEntry::texts>;

void append_number(std::string& line, std::string_view before, std::integral auto number) {
    const fmt::format_int digits(number);
    line.append(before).append(digits.data(), digits.size());
}

// As milliseconds, to the microsecond.
void append_time(std::string& line, std::string_view before, Duration time) {
    const std::int64_t microseconds = std::max<std::int64_t>(time.count(), 0) / 1000;
    append_number(line, before, microseconds / 1000);
    const fmt::format_int fraction(1000 + microseconds % 1000);
    line.append(".").append(fraction.data() + 1, 3);
}

void append_member(std::string& line, std::string_view before, std::string_view text) {
    if (!text.empty()) line.append(before) += json_string(text);
}

void append_line(std::string& line, const LogEntry& entry, const EntryTexts& texts,
                 Duration unix_offset, const UrlMask& mask) {
    append_time(line, R"({"time_ms":)",
                entry.ended.time_since_epoch() + unix_offset - entry.service);
    line.append(R"(,"step":)") += json_string(texts[LogEntry::step]);
    append_member(line, R"(,"scenario":)", texts[LogEntry::scenario]);
    if (entry.user != 0) {
        append_number(line, R"(,"user":)", entry.user);
        append_number(line, R"(,"iteration":)", entry.iteration);
    }
    if (const std::string_view request = texts[LogEntry::request]; !request.empty()) {
        const std::size_t space = request.find(' ');
        append_member(line, R"(,"method":)", request.substr(0, space));
        append_member(line, R"(,"url":)", mask.hide(request.substr(space + 1)));
    }
    append_member(line, R"(,"protocol":)", protocol_names[std::size_t(entry.protocol)]);
    if (entry.status != 0) append_number(line, R"(,"status":)", entry.status);
    append_member(line, R"(,"error":)", texts[LogEntry::error]);
    line += entry.has_failed ? R"(,"failed":true)" : R"(,"failed":false)";
    if (entry.is_redirect) line += R"(,"redirect":true)";
    if (entry.is_outside_totals) line += R"(,"outside_totals":true)";
    append_time(line, R"(,"latency_ms":)", entry.latency);
    append_time(line, R"(,"service_ms":)", entry.service);
    line += R"(,"phases_ms":{)";
    for (std::size_t i = 0; i < phase_names.size(); ++i) {
        if (!entry.phases.has(Phase(i))) continue;
        line.append(line.back() == '{' ? "\"" : ",\"") += phase_names[i];
        append_time(line, "\":", entry.phases[Phase(i)]);
    }
    line += "}}\n";
}

}  // namespace

RequestLog::RequestLog(const std::filesystem::path& path, UrlMask mask)
    : path_(path),
      mask_(std::move(mask)),
      unix_offset_(std::chrono::system_clock::now().time_since_epoch() -
                   std::chrono::steady_clock::now().time_since_epoch()),
      file_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (!file_.is_open() || fcntl(file_.number(), F_SETFL, O_NONBLOCK) != 0) {
        throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(),
                                             std::generic_category().message(errno)));
    }
    thread_ = start_without_signals([this](const std::stop_token& stop) { keep_writing(stop); });
}

void RequestLog::add(std::size_t scheduler, const Sample& sample,
                     const Circumstances& circumstances) {
    LogEntry entry{circumstances.ended, sample.latency(),         sample.ended - sample.began,
                   sample.phases,       circumstances.user,       circumstances.iteration,
                   sample.status,       sample.protocol,          sample.has_failed(),
                   sample.is_redirect,  sample.is_outside_totals, {}};
    EntryTexts texts{sample.step, sample.error, circumstances.scenario, circumstances.request};
    std::size_t size = sizeof entry;
    for (std::size_t i = 0; i < texts.size(); ++i) {
        texts[i] = texts[i].substr(0, longest_logged_text);
        entry.sizes[i] = static_cast<std::uint16_t>(texts[i].size());
        size += texts[i].size();
    }
    Lane& lane = lanes_[scheduler % lanes_.size()];
    const std::lock_guard lock(lane.lock);
    if (lane.chunks.empty() || lane.chunks.back().size() + size > log_chunk_bytes) {
        if (waiting_chunks_.load(std::memory_order_relaxed) >= most_waiting_chunks) {
            ++lane.left_out;
            return;
        }
        waiting_chunks_.fetch_add(1, std::memory_order_relaxed);
        lane.chunks.emplace_back().reserve(log_chunk_bytes);
    }
    std::string& chunk = lane.chunks.back();
    chunk.append(reinterpret_cast<const char*>(&entry), sizeof entry);
    for (const std::string_view text : texts) chunk += text;
}

void RequestLog::write_lines(std::string_view lines, const std::stop_token& stop) {
    std::size_t written = 0;
    Duration waited{};
    while (written < lines.size() && problem_.empty()) {
        const ssize_t count = write(file_.number(), lines.data() + written, lines.size() - written);
        if (count >= 0) {
            written += static_cast<std::size_t>(count);
            waited = {};
        } else if (errno == EAGAIN && waited < longest_wait_for_reader) {
            pollfd watched{file_.number(), POLLOUT, 0};
            poll(&watched, 1, time_between_writes.count());
            if (stop.stop_requested()) waited += time_between_writes;
        } else {
            problem_ =
                errno == EAGAIN ? "nothing reads it" : std::generic_category().message(errno);
            write_error(
                fmt::format("joist: error: cannot write {}: {}\n", path_.string(), problem_));
        }
    }
    const std::size_t whole = lines.substr(0, written).rfind('\n') + 1;
    whole_bytes_ += whole;
    unwritten_ += static_cast<std::uint64_t>(std::ranges::count(lines.substr(whole), '\n'));
    // Only a regular file can take half a line back.
    if (whole != written && ftruncate(file_.number(), static_cast<off_t>(whole_bytes_)) != 0)
        problem_ += ", and its last line is cut off";
}

void RequestLog::write_lanes(const std::stop_token& stop) {
    std::string lines;
    for (Lane& lane : lanes_) {
        std::vector<std::string> chunks;
        {
            const std::lock_guard lock(lane.lock);
            chunks.swap(lane.chunks);
        }
        for (std::string& waiting : chunks) {
            const std::string chunk = std::move(waiting);
            lines.clear();
            for (std::string_view rest = chunk; !rest.empty();) {
                LogEntry entry{};
                std::memcpy(static_cast<void*>(&entry), rest.data(), sizeof entry);
                rest.remove_prefix(sizeof entry);
                EntryTexts texts;
                for (std::size_t i = 0; i < texts.size(); ++i) {
                    texts[i] = rest.substr(0, entry.sizes[i]);
                    rest.remove_prefix(entry.sizes[i]);
                }
                append_line(lines, entry, texts, unix_offset_, mask_);
            }
            write_lines(lines, stop);
            waiting_chunks_.fetch_sub(1, std::memory_order_relaxed);
        }
    }
}

void RequestLog::keep_writing(const std::stop_token& stop) {
    std::mutex idle;
    std::unique_lock lock(idle);
    std::condition_variable_any sleeper;
    for (bool is_last = false; !is_last; write_lanes(stop)) {
        is_last = sleeper.wait_for(lock, stop, time_between_writes,
                                   [&stop] { return stop.stop_requested(); });
    }
}

std::optional<std::string> RequestLog::finish() {
    thread_.request_stop();
    thread_.join();
    std::uint64_t missing = unwritten_;
    for (const Lane& lane : lanes_) missing += lane.left_out;
    if (missing == 0) return std::nullopt;
    return fmt::format("the log {} lacks {} of the requests: {}", path_.string(),
                       show_count(missing),
                       problem_.empty() ? "they came faster than it could be written" : problem_);
}

}  // namespace joist::load
