// Timers.
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/catalogue.hpp"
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
    Signal* signal = pack(context, SignalKind::message, message);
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
    {"erlang", "send_after", 3, effect, with_default<start_timer<false>, Term::nil(), 3>,
     "After some milliseconds, sends a pid or a name a message; gives the timer's reference."},
    {"erlang", "send_after", 4, effect, start_timer<false>,
     "As `send_after/3`; with `{abs, true}`, at a monotonic time."},
    {"erlang", "start_timer", 3, effect, with_default<start_timer<true>, Term::nil(), 3>,
     "As `send_after/3`, but the message is `{timeout, Reference, Message}`."},
    {"erlang", "start_timer", 4, effect, start_timer<true>,
     "As `start_timer/3`, with the option `abs`."},
    {"erlang", "cancel_timer", 1, effect, with_default<time_left<true>, Term::nil()>,
     "Stops a timer; gives the milliseconds that were left, or `false` if it was not running."},
    {"erlang", "cancel_timer", 2, effect, time_left<true>,
     "As `cancel_timer/1`, with the options `async` and `info`."},
    {"erlang", "read_timer", 1, effect, with_default<time_left<false>, Term::nil()>,
     "The milliseconds left on a timer, or `false`."},
    {"erlang", "read_timer", 2, effect, time_left<false>,
     "As `read_timer/1`, with the option `async`."},
    {"timer", "sleep", 1, effect, sleep, "Waits for some milliseconds, or for `infinity`."},
});

}  // namespace

Table timers_table() { return timers_natives; }

}  // namespace joist::natives
