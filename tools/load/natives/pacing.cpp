// The natives that tools/load/joist_load.jasm runs a test with.
#include "tools/load/http/wakeup.hpp"
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/run/load_test.hpp"
#include "tools/load/run/user_streams.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

using namespace std::chrono_literals;

constexpr Duration lag_probe_interval = 10ms;

// The monotonic clock fits a small integer for 70 years.
Term as_term(Instant time) { return Term::small(time.time_since_epoch().count()); }
Instant as_instant(Term time) { return Instant(Duration(time.small_value())); }

Result wait_until(Context& context, Instant time, NativeBody body) {
    wake_at(context.host(), context.process().pid, time);
    return context.resume_when_woken(body, {as_term(time)});
}

// For a function of the script, which takes that value or no argument.
Term arguments_for(Context& context, Term fun, Term value) {
    return fun_arity(fun) == 0 ? Term::nil() : context.heap().list({value});
}

Result tear_down(Context& context) {
    LoadTest& test = LoadTest::of(context);
    const std::optional<Term> fun = test.plan().teardown;
    return fun ? context.invoke(*fun, arguments_for(context, *fun, test.setup_value())) : "ok"_atom;
}

// Another thread opens the gate, and does so well ahead of the time.
Result await_start(Context& context, Args /*args*/) {
    constexpr Duration time_between_looks = 20ms;
    StartGate& gate = LoadTest::of(context).gate();
    gate.is_reached = true;
    const Instant now = context.host().now();
    const Instant start = gate.opens_at;
    if (now >= start) return "ok"_atom;
    return wait_until(context, std::min(start, now + time_between_looks), await_start);
}

Result keep_conducting(Context& context, Args args) {
    if (context.host().now() < as_instant(args[0]))
        return context.resume_when_woken(keep_conducting, {args[0]});
    const std::optional<Instant> next = LoadTest::of(context).conduct(context.host());
    return next ? wait_until(context, *next, keep_conducting) : tear_down(context);
}

Result conduct(Context& context, Args args) {
    LoadTest& test = LoadTest::of(context);
    const Instant now = context.host().now();
    if (context.process().pid != test.runtime().main() || test.time_of(now) != 0s)
        return context.badarg();
    test.start(context.host(), args[0]);
    return context.resume(keep_conducting, {as_term(now)});
}

// A stall hides the wake-ups that were due during it, so those are recorded too.
Result keep_watching(Context& context, Args args) {
    const Instant now = context.host().now();
    Instant due = as_instant(args[0]);
    if (now < due) return context.resume_when_woken(keep_watching, {args[0]});
    if (LoadTest::of(context).has_ended()) return Context::await();
    const LoadTest::Recording metrics = LoadTest::of(context).record(context.host());
    for (; due <= now; due += lag_probe_interval) metrics->lag.add(now - due);
    return wait_until(context, due, keep_watching);
}

Result watch_lag(Context& context, Args /*args*/) {
    return wait_until(context, context.host().now() + lag_probe_interval, keep_watching);
}

// `number` is that of an iteration, which so draws the same numbers whichever user or shard runs
// it.
void seed_user(const LoadPlan& plan, User& user, std::uint64_t number) {
    user.random = {};
    for (const std::uint64_t part :
         {plan.seed, static_cast<std::uint64_t>(&user.pool->workload() - plan.workloads.data()),
          number})
        user.random.mix_in(part);
}

Result run_scenario(Context& context, LoadTest& test, User& user) {
    seed_user(test.plan(), user, user.iteration);
    const Term fun = user.scenario->fun;
    const Term value = user.setup_value && fun_arity(fun) != 0
                           ? user.setup_value->copy_to(context.heap())
                           : test.setup_value();
    return context.invoke(fun, arguments_for(context, fun, value));
}

Result set_up_user(Context& context, LoadTest& test, User& user, Term fun) {
    seed_user(test.plan(), user,
              ~(user.pool->workload().keeps_cookies ? user.number : user.iteration));
    Arena& heap = context.heap();
    return context.invoke(make_external_fun(heap, "joist_load"_atom, "set_up_user"_atom, 2),
                          heap.list({fun, arguments_for(context, fun, test.setup_value())}));
}

Result take_turn(Context& context, Args /*args*/) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    Host& host = context.host();
    const Instant now = host.now();
    if (now < user.thinks_until) return context.resume_when_woken(take_turn, {});
    std::uint64_t dropped = 0;
    const std::optional<UserPool::Turn> turn =
        user.pool->next_turn(user, test.time_of(now), dropped);
    if (dropped != 0 || (turn && turn->lateness)) {
        const LoadTest::Recording metrics = test.record(host);
        metrics->dropped += dropped;
        if (dropped != 0) metrics->second_at(test.time_of(now)).dropped += dropped;
        if (turn && turn->lateness) metrics->lateness.add(*turn->lateness);
    }
    if (!turn) return context.resume_when_woken(take_turn, {});
    user.iteration = turn->iteration;
    user.scenario = turn->scenario;
    user.wait = turn->wait;
    test.note_activity(user, now);
    user.turn_was_due = now - turn->wait;
    if (!user.pool->workload().keeps_cookies) user.forget_session();
    const std::optional<Term> user_setup = test.plan().user_setup;
    return user_setup && !user.setup_value ? set_up_user(context, test, user, *user_setup)
                                           : run_scenario(context, test, user);
}

Result iterate(Context& context, Args args) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    if (!user.takes_turns || !user.steps.empty()) return context.badarg();
    test.record_last_step(context.host(), user);
    if (user.streams != nullptr) end_streams_of_iteration(test, context.host(), user);
    if (const Scenario* scenario = std::exchange(user.scenario, nullptr)) {
        const LoadTest::Recording metrics = test.record(context.host());
        ++metrics->iterations;
        ++metrics->finished[scenario->label];
    }
    const Workload& workload = user.pool->workload();
    if (workload.reconnects) user.close_connections(context.host());
    if (std::exchange(user.has_begun, true) && workload.think + workload.pace != 0s) {
        const Instant now = context.host().now();
        const Duration pause = std::max(workload.think, user.turn_was_due + workload.pace - now);
        user.thinks_until = now + user.pool->time_to_think(test.time_of(now), pause);
        wake_at(context.host(), context.process().pid, user.thinks_until);
    }
    return take_turn(context, args);
}

// The step's process is killed at the deadline, since it may be waiting for anything at all.
Result begin_step(Context& context, Args args) {
    constexpr std::size_t deepest_steps = 100;
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    Host& host = context.host();
    if (user.steps.size() == deepest_steps) return context.error("system_limit"_atom);
    std::optional<OpenStep> step = test.open_step(host, user, name_in(args[0]), std::nullopt);
    if (!step) return Context::await();
    const Term self = context.process().pid.term();
    const Term order = context.heap().tuple({"EXIT"_atom, self, "kill"_atom});
    step->timer = host.timers().start_timer(
        {step->deadline, self, host.make_signal(SignalKind::exit, order)});
    user.steps.push_back(std::move(*step));
    return "ok"_atom;
}

Result begin_user_setup(Context& context, Args /*args*/) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    if (user.scenario == nullptr || !user.steps.empty()) return context.badarg();
    std::optional<OpenStep> step =
        test.open_step(context.host(), user, std::string(user_setup_step), std::nullopt);
    if (!step) return Context::await();
    user.steps.push_back(std::move(*step));
    test.mark_step_as_group(context.host(), user);
    return "ok"_atom;
}

std::string_view cause_in(AtomTable& atoms, Term outcome) {
    if (outcome == "error"_atom) return "error";
    if (!outcome.is_tuple() || outcome.arity() < 2 || outcome[0] != "error"_atom) return "";
    const Term reason =
        outcome[1].is_tuple() && outcome[1].arity() != 0 ? outcome[1][0] : outcome[1];
    if (reason == "closed"_atom) return "connection_closed";
    if (reason == "system_limit"_atom) return out_of_descriptors;
    for (const int error : {ECONNREFUSED, ECONNRESET, ETIMEDOUT, EMFILE, ENFILE, EADDRNOTAVAIL,
                            EADDRINUSE, ENOBUFS}) {
        if (reason == posix_name(atoms, error)) return cause_of(atoms, error);
    }
    return reason.is_atom() && !atom_text(reason).empty() ? atom_text(reason) : "error";
}

Result end_step(Context& context, Args args) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    if (user.steps.empty()) return context.badarg();
    const std::string_view cause = cause_in(context.atoms(), args[0]);
    // A group has no part in the totals, so the error that it gives is also that of its last
    // request. An exception may only be a way to leave it.
    if (!cause.empty() && cause != "exception" && !user.steps.back().holds_failure)
        user.fail_last_step(cause);
    const OpenStep step = std::move(user.steps.back());
    user.steps.pop_back();
    const Instant now = context.host().now();
    test.close_step(context.host(), user, step, {.error = cause}, now);
    test.show(context.host(), [&] {
        return "* " + step.name + ": " + to_string(args[0], 500) + " in " +
               show_duration(now - step.began) + "\n\n";
    });
    return args[0];
}

// A slow server makes a load at a rate take on new users. If the scenario's first request were not
// late by the time of their set-up, it would show nothing of that.
Result after_user_setup(Context& context, Args args) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    if (user.scenario == nullptr) return context.badarg();
    if (!cause_in(context.atoms(), args[0]).empty()) return args[0];
    user.setup_value = std::make_unique<StoredTerm>(context.copier(), args[0]);
    if (user.pool->workload().is_open) user.wait = context.host().now() - user.turn_was_due;
    return run_scenario(context, test, user);
}

using enum NativeKind;
constexpr auto pacing_natives = std::to_array<Native>({
    {"joist_internal:await_start() -> ok", effect, await_start,
     "Waits, after the set-up, for the moment at which the shards on a cluster start together."},
    {"joist_internal:conduct(SetupValue) -> Result", effect, conduct,
     "Runs the load test to its end, from the main process, with the value that its set-up "
     "returned, and then runs its tear-down."},
    {"joist_internal:watch_lag() -> no_return", effect, watch_lag,
     "Sleeps again and again, and records how late the caller is woken each time."},
    {"joist_internal:iterate() -> Result", effect, iterate,
     "Waits for the calling user's next turn, and then runs one iteration of a scenario."},
    {"joist_internal:begin_step(Name) -> ok", effect, with_argument_errors<begin_step>,
     "Starts to time a step. The caller is killed if the step passes its deadline."},
    {"joist_internal:begin_user_setup() -> ok", effect, begin_user_setup,
     "Starts to time the calling user's set-up, as a group."},
    {"joist_internal:after_user_setup(Value) -> Result", effect, after_user_setup,
     "Keeps what the user's set-up returned and runs the scenario, unless `Value` is an error."},
    {"joist_internal:end_step(Outcome) -> Outcome", effect, end_step,
     "Ends the innermost step, and records it as failed if `Outcome` is an error."},
});

}  // namespace

NativeGroup pacing_group() { return {"Load tests", pacing_natives}; }

}  // namespace joist::load
