// A load test while it runs: what its natives share. Any scheduler may use it, unless a member says
// otherwise.
#pragma once

#include <deque>

#include "tools/load/run/bound_natives.hpp"
#include "tools/load/run/user_pool.hpp"
#include "vm/heap/stored_term.hpp"
#include "vm/native_api/context.hpp"

namespace joist::load {

class Test {
public:
    // A scheduler's own figures, for as long as this lasts.
    class Recording {
    public:
        Recording(SpinLock& lock, Metrics& metrics) : lock_(lock), metrics_(metrics) {}
        Metrics* operator->() const { return &metrics_; }

    private:
        std::lock_guard<SpinLock> lock_;
        Metrics& metrics_;
    };

    //  `user_loop` is what a user's process runs.
    Test(LoadPlan& plan, Origins& origins, Runtime& runtime, const Function& user_loop);

    // For a native that has been bound to a test: see BoundNatives.
    static Test& of(Context& context);

    LoadPlan& plan() { return plan_; }
    Origins& origins() { return origins_; }
    Runtime& runtime() { return runtime_; }
    // The set-up takes no time on this clock.
    Duration time_of(Instant instant) const;
    Term setup_value() const { return setup_value_.view(); }
    Recording record(Host& host);

    // With --debug, writes what `describe` gives to standard error.
    void show(Host& host, auto describe) {
        if (plan_.is_debugging) [[unlikely]]
            write_error(host, describe());
    }

    // That of the running process, which gets one if it has none.
    User& user(Context& context);

    // For the main process, once the set-up is done. The second gives when to call it again, or
    // nothing at the end of the test.
    void start(Host& host, Term setup_value);
    std::optional<Instant> conduct(Host& host);

    // A step's life. The first is empty, and the user has been retired, if it is too late for one.
    std::optional<OpenStep> open_step(Host& host, User& user, std::string name,
                                      std::optional<Duration> timeout);
    // The script does something that takes time, so no step round it is a single request.
    void make_groups(Host& host, User& user);
    void close_step(Host& host, User& user, const OpenStep& step, Sample sample, Instant ended);
    // The script can no longer fail the step that ended last.
    void record_last_step(Host& host, User& user);
    void cut_short(Host& host, User& user);
    // The user is not stuck before that time: an iteration begins, or a step or thinking ends.
    void note_activity(User& user, Instant until);

    // For one other thread at a time: adds what has been recorded since the last call.
    void collect(Metrics& metrics);
    // Once the schedulers have stopped.
    void collect_rest(Metrics& metrics);

private:
    struct alignas(cache_line_bytes) Recorder {
        SpinLock lock;
        Metrics metrics;
        std::int64_t open_steps = 0;  // some of which another scheduler closes
    };

    static void write_error(Host& host, std::string_view text);
    Recorder& recorder_of(Host& host);
    void count_open_steps(Host& host, int change);
    std::int64_t open_steps();
    void launch(Host& host, std::shared_ptr<User> user);
    void end_process(Host& host, Process& process, const ExitCause& cause);
    void cut_groups_short(Host& host, User& user);
    bool abandon_steps(Host& host, User& user);
    bool is_stuck(const User& user) const;
    void measure_run(Metrics& metrics);
    void add_crash(Host& host, const User* user, const ExitCause& cause);

    LoadPlan& plan_;
    Origins& origins_;
    Runtime& runtime_;
    const Function& user_loop_;

    std::deque<UserPool> pools_;
    std::vector<Recorder> recorders_;
    std::atomic<Instant> started_ = Instant::max();
    std::atomic<std::uint64_t> guests_ = 0;
    std::atomic<Instant> guests_active_until_;
    StoredTerm setup_value_;

    // The conductor's own.
    UserPool::Call call_;
    std::chrono::seconds present_second_{-1};
    std::uint64_t users_recorded_ = 0;  // for that second
};

}  // namespace joist::load
