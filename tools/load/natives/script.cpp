// The module `load`: what a scenario can ask of its test.
#include <fmt/format.h>

#include "tools/load/http/wakeup.hpp"
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/run/load_test.hpp"
#include "vm/native_api/delegation.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_random_bytes = std::size_t{64} << 20;

User& user_of(Context& context) { return LoadTest::of(context).user(context); }

template <bool has_default>
Result param(Context& context, Args args) {
    const auto& params = LoadTest::of(context).plan().params;
    const auto found = params.find(name_in(args[0]));
    if (found != params.end()) return found->second;
    return has_default ? args[1] : context.error("no_such_param"_atom, args[0]);
}

Result next_row(Context& context, Args args) {
    auto& feeders = LoadTest::of(context).plan().feeders;
    const auto found = feeders.find(name_in(args[0]));
    if (found == feeders.end()) return context.error("no_such_feeder"_atom, args[0]);
    if (const Term row = found->second.next(context.heap()); row.is_value()) return row;
    User& user = user_of(context);
    LoadTest::of(context).run_out_of_rows(context.host(), user, found->first);
    return user.takes_turns ? Context::await() : context.error("out_of_rows"_atom, args[0]);
}

Result asset(Context& context, Args args) {
    const auto& assets = LoadTest::of(context).plan().assets;
    const auto found = assets.find(name_in(args[0]));
    return found != assets.end() ? found->second : context.error("no_such_asset"_atom, args[0]);
}

Result add_to_counter(Context& context, Args args) {
    const std::string name = name_in(args[0]);
    const Term amount = context.native().arity == 2 ? args[1] : Term::small(1);
    if (!amount.is_size() || amount.size_value() > highest_count) return context.badarg();
    LoadTest& test = LoadTest::of(context);
    test.record(context.host())->add_to_counter(name, amount.size_value());
    test.show(context.host(),
              [&] { return fmt::format("* count {}: {}\n\n", name, amount.size_value()); });
    return "ok"_atom;
}

Result add_to_timer(Context& context, Args args) {
    const std::string name = name_in(args[0]);
    const std::chrono::duration<double, std::milli> given(
        args[1].is_small()   ? static_cast<double>(args[1].small_value())
        : args[1].is_float() ? args[1].float_value()
                             : -1);
    if (given.count() < 0 || given > longest_duration) return context.badarg();
    const auto time = std::chrono::round<Duration>(given);
    LoadTest& test = LoadTest::of(context);
    test.record(context.host())->add_to_timer(name, time);
    test.show(context.host(),
              [&] { return fmt::format("* time {}: {}\n\n", name, show_duration(time)); });
    return "ok"_atom;
}

Result milliseconds_now(Context& context, Args /*args*/) {
    const std::chrono::duration<double, std::milli> now = context.host().now().time_since_epoch();
    return context.heap().flonum(now.count());
}

Result check(Context& context, Args args) {
    const std::string name = name_in(args[0]);
    if (!is_boolean(args[1])) return context.error("not_boolean"_atom, args[1]);
    const bool has_passed = args[1] == "true"_atom;
    LoadTest& test = LoadTest::of(context);
    ++(test.record(context.host())->checks[name].*
       (has_passed ? &CheckCounts::passed : &CheckCounts::failed));
    test.show(context.host(), [&] {
        return fmt::format("* check {}: {}\n\n", name, has_passed ? "passed" : "FAILED");
    });
    return args[1];
}

Result fail(Context& context, Args args) {
    if (!args[0].is_atom() || atom_text(args[0]).empty()) return context.badarg();
    LoadTest& test = LoadTest::of(context);
    if (!test.user(context).fail_last_step(atom_text(args[0])))
        return context.error("no_request_to_fail"_atom);
    test.show(context.host(),
              [&] { return fmt::format("* the script fails it: {}\n\n", atom_text(args[0])); });
    return "ok"_atom;
}

Result random_integer(Context& context, Args args) {
    if (!args[0].is_small() || !args[1].is_small() || args[0].small_value() > args[1].small_value())
        return context.badarg();
    const auto range =
        static_cast<std::uint64_t>(args[1].small_value() - args[0].small_value()) + 1;
    return Term::small(args[0].small_value() +
                       static_cast<std::int64_t>(user_of(context).random.below(range)));
}

Result pick(Context& context, Args args) {
    const std::size_t length = proper_length(args[0]).value_or(0);
    if (length == 0) return context.badarg();
    context.charge(length);
    Term rest = args[0];
    for (std::size_t i = user_of(context).random.below(length); i > 0; --i) rest = rest.tail();
    return rest.head();
}

Result random_text(Context& context, Args args) {
    constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz0123456789";
    if (!args[0].is_size() || args[0].size_value() > most_random_bytes) return context.badarg();
    const BlankBinary text = blank_binary(context.heap(), args[0].size_value());
    Random& random = user_of(context).random;
    for (std::uint8_t& byte : std::span(text.data, args[0].size_value()))
        byte = static_cast<std::uint8_t>(letters[random.below(letters.size())]);
    context.charge(args[0].size_value());
    return text.term;
}

Result uuid(Context& context, Args /*args*/) {
    Random& random = user_of(context).random;
    const std::uint64_t high = random.next();
    const std::uint64_t low = random.next();
    return bits::from_bytes(
        context.heap(),
        fmt::format("{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xffff,
                    high & 0xfff, 0x8000 | low >> 50, low & 0xffffffffffff));
}

Result think_to_the_end(Context& context, Args /*args*/) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    if (test.time_of(context.host().now()) < user.pool->end())
        return context.resume_when_woken(think_to_the_end, {});
    test.cut_short(context.host(), user);
    return Context::await();
}

// An iteration that could make no request afterwards does not hold up the end of the run.
Result think(Context& context, Args args) {
    const std::chrono::milliseconds time(args[0].is_size() ? args[0].small_value() : -1);
    if (time.count() < 0 || time > longest_duration) return context.badarg();
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    Host& host = context.host();
    const Instant end = host.now() + time;
    test.record_last_step(host, user);
    test.mark_step_as_group(host, user);
    test.note_activity(user, end);
    if (test.plan().is_debugging) {
        test.show(host, [&] { return fmt::format("* would think for {} ms\n\n", time.count()); });
        return "ok"_atom;
    }
    if (!test.may_go_on(user, end)) {
        wake_at(host, context.process().pid, end + (user.pool->end() - test.time_of(end)));
        return context.resume_when_woken(think_to_the_end, {});
    }
    host.timers().start_timer(
        {end, context.process().pid.term(), host.make_signal(SignalKind::reply, "ok"_atom)});
    return Context::await();
}

Result think_between(Context& context, Args args) {
    const Result drawn = random_integer(context, args);
    const Term time = drawn.value();
    return drawn.is_value() ? think(context, &time) : drawn;
}

Result user_number(Context& context, Args /*args*/) {
    return Term::from_size(user_of(context).number);
}

Result iteration(Context& context, Args /*args*/) {
    return Term::from_size(user_of(context).iteration);
}

using enum NativeKind;
constexpr auto script_natives = std::to_array<Native>({
    {"load:param(Param) -> Value", effect, with_argument_errors<param<false>>,
     "Returns the value that a `.param` or the flag `-e` gives `Param`, or raises `{no_such_param, "
     "Param}`."},
    {"load:param(Param, Default) -> Value", effect, with_argument_errors<param<true>>,
     "Returns the value that a `.param` or the flag `-e` gives `Param`, or else `Default`."},
    {"load:next(Feeder) -> Row", effect, with_argument_errors<next_row>,
     "Returns the next row of a feeder. That of a table is a map from column names to cells, all "
     "binaries."},
    {"load:asset(Asset) -> Binary", effect, with_argument_errors<asset>,
     "Returns the bytes of a file that the script declares with `.asset`."},
    {"load:count(Counter) -> ok", effect, with_argument_errors<add_to_counter>,
     "Adds one to the counter of that name."},
    {"load:count(Counter, Amount) -> ok", effect, with_argument_errors<add_to_counter>,
     "Adds a whole number, which is not negative, to the counter of that name."},
    {"load:time(Timer, Milliseconds) -> ok", effect, with_argument_errors<add_to_timer>,
     "Adds a time, as an integer or a float, to the timer of that name."},
    {"load:now() -> Milliseconds", effect, milliseconds_now,
     "Reads the monotonic clock, as a float. The difference of two readings suits `load:time/2`."},
    {"load:check(Check, Boolean) -> Boolean", effect, with_argument_errors<check>,
     "Counts a check under the name `Check` as passed or failed, and returns the boolean."},
    {"load:fail(Cause) -> ok", effect, fail,
     "Counts the request that has just ended as failed, with the atom `Cause`."},
    {"load:step(Step, Fun) -> Result", effect, natives::in_builtin_module<"joist_load"_atom>,
     "Calls `Fun`, timed under the name `Step`. A result of `{error, Cause}` counts as a "
     "failure."},
    {"load:think(Milliseconds) -> ok", effect, think, "Pauses the calling user for that long."},
    {"load:think(Shortest, Longest) -> ok", effect, think_between,
     "Pauses the calling user for a random number of milliseconds between the two."},
    {"load:random(Low, High) -> Integer", effect, random_integer,
     "Draws a random integer from `Low` to `High`, both included."},
    {"load:pick(List) -> Element", effect, pick, "Draws a random element of `List`."},
    {"load:text(Length) -> Binary", effect, random_text,
     "Draws `Length` random lower-case letters and digits."},
    {"load:uuid() -> Binary", effect, uuid, "Draws a random version 4 UUID, as text."},
    {"load:user() -> Integer", effect, user_number,
     "Returns the calling user's number, from 1, which no other user of its load has in any "
     "shard."},
    {"load:iteration() -> Integer", effect, iteration,
     "Returns the number of the present iteration, from 0, which no other iteration of its load "
     "has in any shard."},
});

}  // namespace

NativeGroup script_group() { return {"Load tests", script_natives}; }

}  // namespace joist::load
