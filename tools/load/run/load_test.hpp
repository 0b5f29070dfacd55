// A load test while it runs: what its natives share. Any scheduler may use it, unless a member says
// otherwise.
#pragma once

#include <deque>
#include <set>

#include "tools/load/metrics/metrics_buffer.hpp"
#include "tools/load/run/bound_natives.hpp"
#include "tools/load/run/start_gate.hpp"
#include "tools/load/run/user_pool.hpp"
#include "vm/heap/stored_term.hpp"
#include "vm/native_api/context.hpp"

namespace joist::load {

class RequestLog;

class LoadTest {
public:
    // Locked access to the metrics of one scheduler, for as long as this object lives.
    class Recording {
    public:
        Recording(SpinLock& lock, MetricsBuffer& metrics) : lock_(lock), metrics_(metrics) {}
        MetricsBuffer* operator->() const { return &metrics_; }

    private:
        std::lock_guard<SpinLock> lock_;
        MetricsBuffer& metrics_;
    };

    // `user_loop` is what a user's process runs.
    LoadTest(LoadPlan& plan, OriginCache& origins, Runtime& runtime, const Function& user_loop);

    // For a native that has been bound to a test: see BoundNatives.
    static LoadTest& of(Context& context);

    LoadPlan& plan() { return plan_; }
    OriginCache& origins() { return origins_; }
    Runtime& runtime() { return runtime_; }
    StartGate& gate() { return gate_; }
    // The time since the set-up ended, or zero until then.
    Duration time_of(Instant instant) const;
    Term setup_value() const { return setup_value_.view(); }
    Recording record(Host& host);
    // Before the run. The log may be null.
    void log_to(RequestLog* log) { log_ = log; }

    // With --debug, writes what `describe` gives to standard error.
    void show(Host& host, auto describe) {
        if (plan_.is_debugging) [[unlikely]]
            write_to_console(host, describe());
    }

    // The User of the running process. A background process gets one on its first call.
    User& user(Context& context);

    // For the main process, once the set-up is done. conduct() wakes and starts users as the pools
    // ask. It returns when to call it again, or nothing at the end of the test.
    void start(Host& host, Term setup_value);
    std::optional<Instant> conduct(Host& host);
    // Whether the load is over. All that can follow is the tear-down.
    bool has_ended() const { return ended_.load(std::memory_order_relaxed) != Instant::max(); }
    // Whether the user may start a request at that time. Once the load is over only a background
    // process may, since it may be working for the tear-down.
    bool may_go_on(const User& user, Instant time) const {
        return has_ended() ? !user.takes_turns : user.pool->is_open_at(time_of(time));
    }

    // For any thread. No more requests start, and the load ends once those in flight have. False if
    // the set-up is not over, or if the load has ended or been stopped already.
    bool stop_early();
    // A feeder has no row left for the user. This stops the load, and makes the test invalid.
    void run_out_of_rows(Host& host, User& user, std::string_view feeder);
    // For Results::faults.
    std::vector<std::string> faults();

    // Begins a step. If the run is too near its end for one, this retires the user and returns
    // nothing.
    std::optional<OpenStep> open_step(Host& host, User& user, std::string name,
                                      std::optional<Duration> timeout);
    // Begins a step together with one that has just begun, and as late as that one.
    OpenStep open_step_beside(Host& host, User& user, const OpenStep& first, std::string name,
                              std::optional<Duration> timeout);
    // The script is about to do something that takes time. The enclosing step, if there is one, is
    // therefore a group and not a single request, and loses its deadline.
    void mark_step_as_group(Host& host, User& user);
    void close_step(Host& host, User& user, const OpenStep& step, Sample sample, Instant ended,
                    RequestLine request = {});
    // The run does not end while a step is open. open_step() and close_step() keep the count, so
    // this is for a step that goes without one of them.
    void count_open_steps(Host& host, int change);
    // Adds the step that ended last to the metrics, after which the script can no longer fail it.
    void record_last_step(Host& host, User& user);
    // The end of the run stops the user's iteration.
    void cut_short(Host& host, User& user);
    // The user does not count as stuck before that time, at which an iteration begins, or a step or
    // a pause ends.
    void note_activity(User& user, Instant until);

    // For one other thread at a time: adds what has been recorded since the last call.
    void collect(Metrics& metrics);
    // Once the schedulers have stopped: adds the rest, and what was left unfinished.
    void collect_final(Metrics& metrics);

private:
    struct alignas(cache_line_bytes) Recorder {
        SpinLock lock;
        MetricsBuffer metrics;
        // It may be negative, since a step can end on another scheduler than it began on.
        std::int64_t open_steps = 0;
    };

    // Null unless the process has called a native of the test, or was started as a user.
    static std::shared_ptr<User> user_in(const Process& process);
    static void write_to_console(Host& host, std::string_view text);
    Recorder& recorder_of(Host& host);
    std::int64_t open_steps();
    void launch(Host& host, std::shared_ptr<User> user);
    void end_process(Host& host, Process& process, const ExitCause& cause);
    void cut_groups_short(Host& host, User& user);
    void abandon_fetch(Host& host, User& user, Fetch& fetch);
    bool abandon_steps(Host& host, User& user);
    // The present, or the end of the load if that has passed.
    Instant load_time() const { return std::min(runtime_.now(), ended_.load()); }
    bool is_stuck(const User& user) const;
    void measure_run(Metrics& metrics);
    void add_crash(Host& host, const User* user, const ExitCause& cause);

    LoadPlan& plan_;
    OriginCache& origins_;
    Runtime& runtime_;
    const Function& user_loop_;
    RequestLog* log_ = nullptr;

    StartGate gate_;
    std::deque<UserPool> pools_;
    std::vector<Recorder> recorders_;
    std::atomic<Instant> started_ = Instant::max();
    std::atomic<Instant> stopped_ = Instant::max();  // by stop_early()
    std::atomic<Instant> ended_ = Instant::max();
    SpinLock faults_lock_;
    std::set<std::string> faults_;
    std::atomic<std::uint64_t> background_count_ = 0;
    std::atomic<Instant> background_active_until_;
    StoredTerm setup_value_;

    // The conductor's own.
    UserPool::Actions actions_;
    std::chrono::seconds present_second_{-1};
    std::uint64_t users_recorded_ = 0;  // for that second
};

}  // namespace joist::load
