#include "tools/load/run/load_test.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "sched/scheduler.hpp"
#include "sched/watching/reports.hpp"
#include "tools/load/exporters/request_log.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/load/http/wakeup.hpp"
#include "tools/load/run/user_streams.hpp"
#include "tools/text/printable.hpp"
#include "vm/assert.hpp"
#include "vm/signals/spawn.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_reason_bytes = 500;
constexpr std::size_t most_example_bytes = 300;

std::shared_ptr<User> user_in(const Process& process) {
    const ProcessExtension* extension = process.extension_if_any();
    return extension != nullptr ? std::static_pointer_cast<User>(extension->attachments.user_data)
                                : nullptr;
}

// As describe_entry(), but for the secrets that the arguments may hold.
std::string entry_without_secrets(Term entry) {
    constexpr std::size_t most_argument_bytes = 200;
    if (!entry.is_tuple(4) || !entry[0].is_atom() || !entry[1].is_atom())
        return term_without_secrets(entry, most_argument_bytes);
    if (entry[2].is_small()) return describe_entry(entry);
    std::vector<std::string> arguments;
    for (Term rest = entry[2]; rest.is_cons() && arguments.size() < max_function_arity;
         rest = rest.tail())
        arguments.push_back(term_without_secrets(rest.head(), most_argument_bytes));
    const std::string place = place_of_entry(entry);
    return fmt::format("{}:{}({}){}", to_string(entry[0]), to_string(entry[1]),
                       fmt::join(arguments, ", "), place.empty() ? "" : " (" + place + ')');
}

}  // namespace

LoadTest::LoadTest(LoadPlan& plan, OriginCache& origins, Runtime& runtime,
                   const Function& user_loop)
    : plan_(plan),
      origins_(origins),
      runtime_(runtime),
      user_loop_(user_loop),
      recorders_(runtime.schedulers().size()) {
    for (const Workload& workload : plan.workloads) pools_.emplace_back(workload, plan.shard);
    // The plan points to the script's functions and literals, even if the script is purged.
    runtime.code().keep_present_modules();
    runtime.on_process_end = [this](Host& host, Process& process, const ExitCause& cause) {
        end_process(host, process, cause);
    };
}

LoadTest& LoadTest::of(Context& context) {
    return *static_cast<const BoundNative&>(context.native()).test;
}

Duration LoadTest::time_of(Instant instant) const {
    return instant - std::min(instant, started_.load(std::memory_order_relaxed));
}

LoadTest::Recorder& LoadTest::recorder_of(Host& host) {
    return recorders_[static_cast<Scheduler&>(host).index()];
}

LoadTest::Recording LoadTest::record(Host& host) {
    Recorder& recorder = recorder_of(host);
    return {recorder.lock, recorder.metrics};
}

void LoadTest::write_to_console(Host& host, std::string_view text) {
    LooseArena arena;
    host.ports().port_command(host.ports().console(Stream::error),
                              bits::from_bytes(arena, printable(text, true)));
}

User& LoadTest::user(Context& context) {
    std::shared_ptr<void>& role = context.process().attachments().user_data;
    if (role == nullptr) {
        auto background = std::make_shared<User>();
        background->pool = &pools_.front();
        background->random.mix_in(plan_.seed);
        background->random.mix_in(~plan_.shard.among_all(background_count_++));
        role = std::move(background);
    }
    return *static_cast<User*>(role.get());
}

void LoadTest::start(Host& host, Term setup_value) {
    JOIST_ASSERT(started_.load() == Instant::max());
    setup_value_ = {host.copier(), setup_value};
    setup_value_.seal();
    started_ = host.now();
}

std::optional<Instant> LoadTest::conduct(Host& host) {
    JOIST_ASSERT(started_.load() != Instant::max());
    const Duration now = time_of(host.now());
    Duration next_time = Duration::max();
    std::uint64_t working = 0;
    bool is_over = true;
    for (UserPool& pool : pools_) {
        pool.conduct(now, actions_);
        for (const Pid pid : actions_.idle_users) wake(host, pid);
        for (std::shared_ptr<User>& user : actions_.new_users) launch(host, std::move(user));
        actions_.idle_users.clear();
        actions_.new_users.clear();
        if (const std::uint64_t dropped = std::exchange(actions_.dropped, 0)) {
            const Recording metrics = record(host);
            metrics->dropped += dropped;
            metrics->second_at(now).dropped += dropped;
        }
        next_time = std::min(next_time, actions_.next_time);
        working += actions_.working;
        is_over &= actions_.is_over;
    }
    // Metrics add up, so only the rise in the second's peak is recorded.
    const auto second = std::chrono::floor<std::chrono::seconds>(now);
    if (std::exchange(present_second_, second) != second) users_recorded_ = 0;
    if (working > users_recorded_)
        record(host)->second_at(now).users += working - std::exchange(users_recorded_, working);
    if (!is_over || open_steps() != 0) return started_.load() + next_time;
    ended_ = host.now();
    return std::nullopt;
}

void LoadTest::launch(Host& host, std::shared_ptr<User> user) {
    Process* process = prepare_process(host, user_loop_.entry, {});
    if (process == nullptr) {
        user->pool->retire(*user);
        return add_crash(host, nullptr, {ExitCause::Kind::error, "system_limit"_atom});
    }
    process->initial_call = &user_loop_;
    user->pool->move_to(*user, process->pid);
    process->attachments().user_data = std::move(user);
    host.processes().launch(*process);
}

void LoadTest::count_open_steps(Host& host, int change) {
    Recorder& recorder = recorder_of(host);
    const std::lock_guard lock(recorder.lock);
    recorder.open_steps += change;
}

std::int64_t LoadTest::open_steps() {
    std::int64_t count = 0;
    for (Recorder& recorder : recorders_) recorder.lock.lock();
    for (Recorder& recorder : recorders_) {
        count += recorder.open_steps;
        recorder.lock.unlock();
    }
    return count;
}

std::optional<OpenStep> LoadTest::open_step(Host& host, User& user, std::string name,
                                            std::optional<Duration> timeout) {
    const Instant now = host.now();
    record_last_step(host, user);
    mark_step_as_group(host, user);
    if ((!user.wait || has_ended()) && !may_go_on(user, now)) {
        cut_short(host, user);
        return std::nullopt;
    }
    count_open_steps(host, 1);
    // The first request in a group was as late as the group.
    Duration wait = std::exchange(user.wait, std::nullopt).value_or(Duration::zero());
    if (!user.steps.empty() && std::exchange(user.steps.back().passes_wait, false))
        wait = user.steps.back().wait;
    return OpenStep{std::move(name), wait, now,
                    now + timeout.value_or(user.pool->workload().timeout)};
}

OpenStep LoadTest::open_step_beside(Host& host, User& user, const OpenStep& first, std::string name,
                                    std::optional<Duration> timeout) {
    count_open_steps(host, 1);
    return {std::move(name), first.wait, first.began,
            first.began + timeout.value_or(user.pool->workload().timeout)};
}

void LoadTest::mark_step_as_group(Host& host, User& user) {
    if (user.steps.empty() || std::exchange(user.steps.back().is_group, true)) return;
    host.timers().cancel_timer(std::exchange(user.steps.back().timer, TimerId::none),
                               ReferenceId::none);
    count_open_steps(host, -1);
}

void LoadTest::close_step(Host& host, User& user, const OpenStep& step, Sample sample,
                          Instant ended, RequestLine request) {
    if (step.timer != TimerId::none) host.timers().cancel_timer(step.timer, ReferenceId::none);
    record_last_step(host, user);
    sample.wait = step.wait;
    sample.ended = time_of(ended);
    sample.began = sample.ended - (ended - step.began);
    const bool is_of_setup =
        step.began < started_.load(std::memory_order_relaxed) ||
        (!user.takes_turns && step.began >= ended_.load(std::memory_order_relaxed));
    sample.is_group = step.is_group;
    sample.is_outside_totals = step.is_group || is_of_setup;
    sample.holds_failure = step.holds_failure && !sample.is_cut_short;
    sample.holds_timeout = step.holds_timeout;
    sample.fails_alone =
        step.is_group && !is_of_setup && !sample.error.empty() && !step.holds_failure;
    note_activity(user, ended);
    if (!user.steps.empty()) {
        user.steps.back().holds_failure |= sample.has_failed();
        user.steps.back().holds_timeout |= sample.ending() == Ending::timed_out;
    }
    user.last_step = sample;
    user.last_step_ended = ended;
    user.last_step_name = step.name;
    user.last_request.clear();
    // Only a script can still fail a request that has succeeded.
    if (!request.method.empty() && (!plan_.url || sample.has_failed() || log_ != nullptr)) {
        user.last_request.append(request.method).append(" ").append(request.origin);
        user.last_request += request.target;
    }
    if (step.is_group || sample.is_redirect) record_last_step(host, user);
    if (step.is_group) return;
    Recorder& recorder = recorder_of(host);
    const std::lock_guard lock(recorder.lock);
    if (is_of_setup) ++recorder.metrics.setup_requests;
    if (!sample.is_redirect) --recorder.open_steps;
}

void LoadTest::record_last_step(Host& host, User& user) {
    if (!user.last_step) return;
    user.last_step->step = user.last_step_name;
    if (log_ != nullptr && !user.last_step->is_group) {
        log_->add(static_cast<Scheduler&>(host).index(), *user.last_step,
                  {user.last_step_ended, user.number, user.iteration,
                   user.scenario != nullptr ? user.scenario->label : std::string_view(),
                   user.last_request});
    }
    const Recording metrics = record(host);
    if (FailureExample* example = metrics->add(*user.last_step)) {
        example->user = user.number;
        example->iteration = user.iteration;
        example->request = plan_.url_mask.hide(user.last_request).substr(0, most_example_bytes);
    }
    user.last_step.reset();
}

void LoadTest::cut_groups_short(Host& host, User& user) {
    record_last_step(host, user);
    for (const OpenStep& step : std::exchange(user.steps, {})) {
        if (step.is_group)
            close_step(host, user, step, {.is_cut_short = true}, std::max(load_time(), step.began));
    }
}

void LoadTest::cut_short(Host& host, User& user) {
    if (!user.takes_turns) return;
    ++record(host)->cut_short;
    cut_groups_short(host, user);
    user.pool->retire(user);
}

void LoadTest::note_activity(User& user, Instant until) {
    user.active_until = until;
    if (user.takes_turns || has_ended()) return;
    Instant known = background_active_until_.load(std::memory_order_relaxed);
    while (known < until && !background_active_until_.compare_exchange_weak(known, until)) {
    }
}

// Whether its iteration had been idle for longer than the timeout when the grace ended. It may be
// waiting for a process that makes requests on its behalf, so what any such process does counts.
bool LoadTest::is_stuck(const User& user) const {
    if (user.state != User::State::working || user.scenario == nullptr) return false;
    const UserPool& pool = *user.pool;
    const Instant active_until = std::max(user.active_until, background_active_until_.load());
    return !pool.is_open_at(time_of(load_time())) &&
           pool.is_open_at(time_of(active_until) + pool.workload().timeout);
}

// The port may still be using the exchange, so the user gives up both.
void LoadTest::abandon_fetch(Host& host, User& user, Fetch& fetch) {
    if (!fetch.step) return;
    close_step(host, user, *fetch.step, {.error = "abandoned"}, host.now());
    if (std::erase(user.connections, fetch.connection) != 0) fetch.connection.close(host);
    fetch = {};
}

// True if a step had run out of time, which is then why the process was killed.
bool LoadTest::abandon_steps(Host& host, User& user) {
    const Instant now = host.now();
    abandon_fetch(host, user, user.fetch);
    for (Fetch& fetch : std::exchange(user.batch, {})) abandon_fetch(host, user, fetch);
    if (user.streams != nullptr) abandon_streams(*this, host, user);
    const bool is_late =
        !user.steps.empty() && !user.steps.back().is_group && now >= user.steps.back().deadline;
    // The innermost goes first, so that each group knows of the failure inside it.
    while (!user.steps.empty()) {
        const OpenStep step = std::move(user.steps.back());
        user.steps.pop_back();
        close_step(host, user, step, {.error = is_late ? timeout_cause : "abandoned"}, now);
    }
    record_last_step(host, user);
    return is_late;
}

// A user goes on with its next iteration, in a new process.
void LoadTest::end_process(Host& host, Process& process, const ExitCause& cause) {
    std::shared_ptr<User> user = user_in(process);
    const bool is_main = process.pid == runtime_.main();
    const bool has_timed_out =
        user != nullptr && abandon_steps(host, *user) && cause.reason == "killed"_atom;
    const bool takes_turns = user != nullptr && user->takes_turns;
    const bool is_abnormal =
        cause.reason != "normal"_atom && (is_main || (takes_turns && !has_timed_out));
    if (cause.kind == ExitCause::Kind::error || is_abnormal) add_crash(host, user.get(), cause);
    if (user == nullptr) return;
    process.attachments().user_data = nullptr;
    if (!takes_turns) {
        for (Connection& connection : user->connections) connection.close(host);
        return;
    }
    // The server is to blame for a timeout, so it fails the test and does not make it invalid.
    if (has_timed_out && user->scenario != nullptr) ++record(host)->finished[user->scenario->label];
    if (cause.kind == ExitCause::Kind::error || cause.reason != "normal"_atom)
        user->scenario = nullptr;
    // What the user's set-up opened has closed with the process.
    user->setup_value.reset();
    launch(host, std::move(user));
}

void LoadTest::add_crash(Host& host, const User* user, const ExitCause& cause) {
    std::string place;
    std::vector<Term> entries;
    for (Term rest = cause.trace; rest.is_cons(); rest = rest.tail()) {
        const Term entry = rest.head();
        if (entry.is_tuple(4) && entry[0] == "joist_load"_atom) continue;
        if (place.empty()) place = place_of_entry(entry);
        entries.push_back(entry);
    }
    if (place.empty())
        place = user != nullptr && user->scenario != nullptr ? user->scenario->name : "the script";
    show(host, [&] {
        std::string text =
            fmt::format("* crashed: {}\n", to_string(cause.reason, most_reason_bytes));
        for (const Term entry : entries)
            text += fmt::format("*     in {}\n", describe_entry(entry));
        return text + '\n';
    });
    const Recording metrics = record(host);
    Crash& crash = metrics->crashes[place];
    if (crash.count++ != 0) return;
    crash.reason = term_without_secrets(cause.reason, most_reason_bytes);
    if (cause.kind == ExitCause::Kind::signal) crash.reason += ", by an exit signal";
    for (const Term entry : entries) crash.stack.push_back(entry_without_secrets(entry));
}

void LoadTest::collect(Metrics& metrics) {
    for (Recorder& recorder : recorders_) {
        MetricsBuffer taken;
        {
            const std::lock_guard lock(recorder.lock);
            std::swap(taken, recorder.metrics);
        }
        taken.add_to(metrics);
    }
}

// Until now, `duration` is when the last request ended, and `sending` when the last one began.
void LoadTest::measure_run(Metrics& metrics) {
    const Duration elapsed = time_of(std::min(load_time(), stopped_.load()));
    // Users who wait for replies send no faster than those come, so a usual reply's time is part of
    // what their last requests took. Without it, ten users with one request each would have no
    // limit.
    const Histogram& service = metrics.total.service.successes();
    if (!std::ranges::all_of(plan_.workloads, &Workload::is_open) && !service.empty())
        metrics.sending = std::min(metrics.sending + service.percentile(50), metrics.duration);
    for (const UserPool& pool : pools_) {
        const Workload& workload = pool.workload();
        if (workload.duration && (elapsed >= *workload.duration || !workload.iterations)) {
            metrics.sending = std::max(metrics.sending, std::min(*workload.duration, elapsed));
        }
        // The last of so many arrivals has its share of the time too.
        if (workload.is_open && workload.iterations &&
            elapsed >= workload.profile.time_of(*workload.iterations - 1)) {
            const Seconds end =
                std::min<Seconds>(workload.profile.time_of(*workload.iterations), pool.end());
            metrics.sending = std::max(metrics.sending, std::chrono::round<Duration>(end));
        }
    }
    metrics.duration = std::max(metrics.duration, metrics.sending);
    if (metrics.in_flight != 0 || metrics.total.requests == 0)
        metrics.duration = std::max(metrics.duration, elapsed);
}

void LoadTest::collect_final(Metrics& metrics) {
    JOIST_ASSERT(runtime_.is_stopping());
    std::vector<std::shared_ptr<User>> users;
    for (const Pid pid : runtime_.processes().pids()) {
        if (std::shared_ptr<User> user = user_in(*runtime_.processes().find(pid)))
            users.push_back(std::move(user));
    }
    // This comes first, because the end of a group counts as activity.
    for (const std::shared_ptr<User>& user : users) {
        if (is_stuck(*user)) ++metrics.stuck;
    }
    for (const std::shared_ptr<User>& user : users)
        cut_groups_short(*runtime_.schedulers().front(), *user);
    collect(metrics);
    metrics.in_flight = static_cast<std::uint64_t>(open_steps());
    for (UserPool& pool : pools_) {
        metrics.cut_short += pool.working();
        for (const Scenario& scenario : pool.workload().scenarios)
            metrics.finished[scenario.label] += 0;
    }
    measure_run(metrics);
    // The conductor may have looked in on a second that the run had no part of.
    while (!metrics.seconds.empty() && metrics.seconds.rbegin()->second.requests == 0 &&
           metrics.seconds.rbegin()->second.dropped == 0 &&
           std::chrono::seconds(metrics.seconds.rbegin()->first) >= metrics.duration)
        metrics.seconds.erase(std::prev(metrics.seconds.end()));
}

}  // namespace joist::load
