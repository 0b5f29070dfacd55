// Timers.
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/signals/outgoing.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

using std::chrono::milliseconds;

// Each of `settings` is the name of an option, which becomes its value if `list` has one.
bool read_booleans(Term list, std::initializer_list<std::pair<Term, bool*>> settings) {
    return each_of(list, [settings](Term option) {
        if (!option.is_tuple(2) || !is_boolean(option[1])) return false;
        const auto* setting =
            std::ranges::find(settings, option[0], &std::pair<Term, bool*>::first);
        if (setting != settings.end()) *setting->second = option[1] == "true"_atom;
        return setting != settings.end();
    });
}

template <bool tagged>
Result start_timer(Context& context, Args args) {
    bool is_absolute = false;
    if (!read_booleans(args[3], {{"abs"_atom, &is_absolute}})) return context.badarg("badopt"_atom);
    if (!is_timeout(args[0])) return context.badarg("time"_atom);
    if (!args[1].is_pid() && !args[1].is_atom()) return context.badarg();
    Host& host = context.host();
    const Instant deadline =
        (is_absolute ? Instant() : host.now()) + milliseconds(args[0].small_value());
    const ReferenceId id = host.new_reference();
    const Term reference = make_reference(context.heap(), id);
    const Term message =
        tagged ? context.heap().tuple({"timeout"_atom, reference, args[2]}) : args[2];
    Signal* signal = copy_to_signal(context, SignalKind::message, message);
    const TimerId timer =
        host.timers().start_timer({deadline, args[1], signal, id, context.process().pid});
    // The timer cannot fire during this slice, and nobody else can cancel it yet.
    // A prepared_signal has the reference of the first attempt.
    set_reference_note(reference, Term::from_size(static_cast<std::uint64_t>(timer)));
    if (tagged) std::ranges::copy(reference.fields(), signal->term[1].fields().begin());
    return reference;
}

template <bool cancels>
Result time_left(Context& context, Args args) {
    bool is_async = false;
    bool has_info = true;
    const bool has_options =
        cancels ? read_booleans(args[1], {{"async"_atom, &is_async}, {"info"_atom, &has_info}})
                : read_booleans(args[1], {{"async"_atom, &is_async}});
    if (!args[0].is_any_reference() || !has_options) return context.badarg();
    Host& host = context.host();
    std::optional<Instant> deadline;
    if (args[0].is_reference()) {
        const Term note = reference_note(args[0]);
        const TimerId timer{note.is_small() ? note.size_value() : 0};
        deadline = cancels ? host.timers().cancel_timer(timer, reference_id(args[0]))
                           : host.timers().read_timer(timer, reference_id(args[0]));
    }
    if (!has_info) return "ok"_atom;
    const Term left =
        deadline
            ? Term::small(
                  std::max(std::chrono::ceil<milliseconds>(*deadline - host.now()), {}).count())
            : "false"_atom;
    if (!is_async) return left;
    signal_to(
        host, context.process().pid, SignalKind::message,
        context.heap().tuple({cancels ? "cancel_timer"_atom : "read_timer"_atom, args[0], left}));
    return "ok"_atom;
}

Result sleep(Context& context, Args args) {
    if (args[0] == "infinity"_atom) return Context::await();
    if (!is_timeout(args[0])) return context.error("timeout_value"_atom);
    Host& host = context.host();
    host.timers().start_timer({host.now() + milliseconds(args[0].small_value()),
                               context.process().pid.term(),
                               host.make_signal(SignalKind::reply, "ok"_atom)});
    return Context::await();
}

using enum NativeKind;
constexpr auto timers_natives = std::to_array<Native>({
    {"erlang:send_after(Milliseconds, Destination, Message) -> Timer", effect,
     with_default<start_timer<false>, Term::nil(), 3>,
     "Starts a timer that sends `Message` to a pid or a registered name."},
    {"erlang:send_after(Milliseconds, Destination, Message, Options) -> Timer", effect,
     start_timer<false>,
     "Starts a timer that sends `Message` to a pid or a registered name. With `{abs, true}` the "
     "time is a point on the monotonic clock."},
    {"erlang:start_timer(Milliseconds, Destination, Message) -> Timer", effect,
     with_default<start_timer<true>, Term::nil(), 3>,
     "Starts a timer that sends `{timeout, Timer, Message}` to a pid or a registered name."},
    {"erlang:start_timer(Milliseconds, Destination, Message, Options) -> Timer", effect,
     start_timer<true>,
     "Starts a timer that sends `{timeout, Timer, Message}` to a pid or a registered name. With "
     "`{abs, true}` the time is a point on the monotonic clock."},
    {"erlang:cancel_timer(Timer) -> Milliseconds | false", effect,
     with_default<time_left<true>, Term::nil()>,
     "Stops a timer, and returns the time that it had left, or `false` if it was not running."},
    {"erlang:cancel_timer(Timer, Options) -> Milliseconds | false | ok", effect, time_left<true>,
     "Stops a timer. With `{async, true}` the time that it had left comes as the message "
     "`{cancel_timer, Timer, Left}`, and with `{info, false}` not at all."},
    {"erlang:read_timer(Timer) -> Milliseconds | false", effect,
     with_default<time_left<false>, Term::nil()>,
     "Returns the time that a timer has left, or `false` if it is not running."},
    {"erlang:read_timer(Timer, Options) -> Milliseconds | false | ok", effect, time_left<false>,
     "Returns the time that a timer has left. With `{async, true}` that comes as the message "
     "`{read_timer, Timer, Left}`."},
    {"timer:sleep(Milliseconds) -> ok", effect, sleep,
     "Suspends the caller for that long, or for ever with `infinity`."},
});

}  // namespace

NativeGroup groups::timers() { return {"Timers", timers_natives}; }

}  // namespace joist::natives
