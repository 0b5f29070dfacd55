// A virtual user: what lasts from one iteration to the next, even if its process crashes and is
// replaced. Only that process's scheduler may touch it, but for what its UserPool guards.
#pragma once

#include "tools/load/client/connection.hpp"
#include "tools/load/http/cookie_jar.hpp"
#include "tools/load/http/default_headers.hpp"
#include "tools/load/http/request.hpp"
#include "tools/load/metrics/metrics.hpp"
#include "vm/heap/stored_term.hpp"

namespace joist::load {

class UserPool;
struct Scenario;
struct UserStreams;

// SplitMix64, which takes one word and starts well from any.
class Random {
public:
    void mix_in(std::uint64_t value) { state_ = next() ^ value; }
    std::uint64_t next() {
        std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
        return bits ^ bits >> 31;
    }
    std::uint64_t below(std::uint64_t end) {
        return static_cast<std::uint64_t>(static_cast<__uint128_t>(next()) * end >> 64);
    }

private:
    std::uint64_t state_ = 0;
};

// A request or another step that has begun.
struct OpenStep {
    std::string name;
    Duration wait{};
    Instant began;
    Instant deadline;
    TimerId timer = TimerId::none;  // which kills the process at the deadline
    bool is_group = false;
    bool holds_failure = false;
    bool holds_timeout = false;
    bool passes_wait = true;  // the first step inside it inherits its `wait`
};

// What a request asked for, as it was sent. The reports and the log show it without its secrets.
struct RequestLine {
    std::string_view method{};
    std::string_view origin{};  // such as https://example.com
    std::string_view target{};  // the path and the query
};

// A script's HTTP request, with the redirects that follow from it.
struct Fetch {
    Request request;
    std::optional<OpenStep> step;  // while it is under way
    std::size_t redirects_left = 0;
    Connection connection;
    SharedExchange exchange;  // made when it is first needed
};

struct User {
    enum class State : std::uint8_t { idle, starting, working, stopped };

    // Marks the step that ended last as failed. False if that has already been recorded. The
    // cause's text must outlast the run.
    bool fail_last_step(std::string_view cause) {
        if (!last_step) return false;
        if (last_step->error.empty()) last_step->error = cause;
        if (!steps.empty()) steps.back().holds_failure = true;
        return true;
    }

    // The user comes back as a new visitor, and is set up again before its next iteration.
    void forget_session() {
        cookies = {};
        headers = {};
        setup_value.reset();
    }

    void close_connections(Host& host) {
        for (Connection& connection : connections) connection.close(host);
        connections.clear();
    }

    // These two are guarded by the pool.
    Pid pid = Pid::nobody();
    State state = State::starting;

    // A background process, which is the set-up or one that a script has spawned, gets a User too.
    // It has the settings of the first pool, and takes no turns.
    UserPool* pool = nullptr;
    bool takes_turns = false;
    bool has_begun = false;
    std::uint64_t number = 0;
    std::uint64_t iteration = 0;
    const Scenario* scenario = nullptr;  // during an iteration
    // How long the iteration waited to start, which is added to its first step's latency.
    std::optional<Duration> wait;
    Instant turn_was_due;
    Instant thinks_until;
    Instant active_until;  // see LoadTest::note_activity()
    Random random;
    std::unique_ptr<StoredTerm> setup_value;  // of the user's own set-up, once that has succeeded
    DefaultHeaders headers;

    std::vector<OpenStep> steps;  // of load:step/2, outermost first
    // A request that has ended is recorded only when the script goes on to something else, so that
    // the script can still fail it.
    std::optional<Sample> last_step;
    Instant last_step_ended;
    std::string last_step_name;
    std::string last_request;  // its method and URL, with their secrets, if they may be needed
    Fetch fetch;
    std::vector<Fetch> batch;  // during http:batch/1
    CookieJar cookies;
    std::vector<Connection> connections;   // the latest to be used is last
    std::shared_ptr<UserStreams> streams;  // null until it first uses one
};

}  // namespace joist::load
