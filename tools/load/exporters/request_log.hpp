// Writes a line of JSON for each request. Any scheduler may call add(), and one other thread the
// rest.
//
// A scheduler only copies the request into memory, and never waits for the file. A thread of the
// log's own makes the lines and writes them. If that falls too far behind, requests are left out
// rather than held up, and finish() says how many.
#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "ports/system/descriptor.hpp"
#include "tools/load/http/url_mask.hpp"
#include "tools/load/metrics/metrics.hpp"
#include "vm/host/time.hpp"
#include "vm/spin_lock.hpp"

namespace joist::load {

class RequestLog {
public:
    // What a line has besides the Sample.
    struct Circumstances {
        Instant ended;
        std::uint64_t user = 0;  // zero for a process that is no user
        std::uint64_t iteration = 0;
        std::string_view scenario{};
        std::string_view request{};  // the method and the URL, with their secrets
    };

    // Empties the file. Throws std::runtime_error.
    RequestLog(const std::filesystem::path& path, UrlMask mask);

    void add(std::size_t scheduler, const Sample& sample, const Circumstances& circumstances);
    // Once no more are added: writes the rest. Gives what went wrong, if any line is missing.
    std::optional<std::string> finish();

private:
    struct alignas(cache_line_bytes) Lane {
        SpinLock lock;
        std::vector<std::string> chunks;  // of entries
        std::uint64_t left_out = 0;
    };

    void keep_writing(const std::stop_token& stop);
    void write_lanes(const std::stop_token& stop);
    void write_lines(std::string_view lines, const std::stop_token& stop);

    const std::filesystem::path path_;
    const UrlMask mask_;
    const Duration unix_offset_;  // what is added to an Instant to give Unix time
    Descriptor file_;
    std::array<Lane, 64> lanes_;  // schedulers past that many share them
    std::atomic<std::size_t> waiting_chunks_ = 0;

    // These are the writing thread's, and the caller's once that has ended.
    std::uint64_t whole_bytes_ = 0;  // of the lines that have been written
    std::uint64_t unwritten_ = 0;    // lines
    std::string problem_;            // after which nothing more is written

    std::jthread thread_;
};

}  // namespace joist::load
