#include "tools/load/run/load_test.hpp"

#include "sched/scheduler.hpp"
#include "tools/load/exporters/request_log.hpp"
#include "tools/load/http/wakeup.hpp"
#include "tools/text/printable.hpp"
#include "vm/assert.hpp"
#include "vm/signals/spawn.hpp"
#include "vm/term/bits.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_example_bytes = 300;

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

std::shared_ptr<User> LoadTest::user_in(const Process& process) {
    const ProcessExtension* extension = process.extension_if_any();
    return extension != nullptr ? std::static_pointer_cast<User>(extension->attachments.user_data)
                                : nullptr;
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

}  // namespace joist::load
