// Sending on a stream, and waiting for a message.
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/stream_natives/bodies.hpp"
#include "tools/load/stream_natives/stream_options.hpp"
#include "vm/term/bits.hpp"

namespace joist::load {
namespace {

// Gives `ok` or {error, Cause}.
Result await_done(Context& context, Args /*args*/) {
    const StreamCaller caller(context);
    const std::optional<WaitOutcome> outcome = caller.poll();
    if (!outcome) return context.resume_when_woken(with_argument_errors<await_done>, {});
    const Term failure = caller.conclude(*outcome);
    return failure.is_value() ? failure : "ok"_atom;
}

Result accept_message(const StreamCaller& caller, Term message) {
    caller.conclude({"", caller.wait().message.arrived});
    return ok_term(caller.context.heap(), message);
}

Result await_match(Context& context, Args args);

// The script's other work may go on between two messages.
Result pass_over(const StreamCaller& caller, Term pattern) {
    caller.show("* ", "that does not match");
    return caller.context.resume(with_argument_errors<await_match>, {pattern});
}

// Its argument is the option `match`, or [].
Result await_match(Context& context, Args args) {
    const StreamCaller caller(context);
    const Term pattern = args[0];
    const std::optional<WaitOutcome> outcome = caller.poll();
    if (!outcome) return context.resume_when_woken(with_argument_errors<await_match>, {pattern});
    if (!outcome->cause.empty()) {
        const Term failure = caller.conclude(*outcome);
        return failure.is_value() ? failure : "done"_atom;
    }
    StreamWait& wait = caller.wait();
    const Term message = message_term(caller, *wait.open, wait.message);
    if (!message.is_value()) return caller.conclude({"bad_message", outcome->time});
    show_received(caller, *wait.open, wait.message, message);
    if (wait.event && wait.event != wait.message.event) return pass_over(caller, pattern);
    if (pattern.is_fun()) {
        Arena& heap = context.heap();
        const Term judge = make_external_fun(heap, "joist_load"_atom, "match_message"_atom, 2);
        const Term arguments = heap.list({pattern, message});
        wait.is_matching = true;
        caller.test.count_open_steps(caller.host, -1);
        caller.test.note_activity(caller.user, caller.host.now());
        return context.invoke(judge, arguments);
    }
    const bool is_wanted = pattern.is_nil() || matches_pattern(context.heap(), pattern, *wait.open,
                                                               wait.message, message);
    return is_wanted ? accept_message(caller, message) : pass_over(caller, pattern);
}

StreamOptions options_of_wait(const StreamCaller& caller, const OpenStream& open, Term given) {
    StreamOptions options(caller.context.heap(), given,
                          {"timeout"_atom, "match"_atom, "may_end"_atom, "event"_atom});
    if (options.event && open.protocol != Protocol::event_stream)
        throw ArgumentError{"bad_option"_atom, "event"_atom};
    if (bits::is_binary(options.match) && open.protocol == Protocol::grpc)
        throw ArgumentError{"bad_option"_atom, "match"_atom};
    return options;
}

// A gRPC method that takes one request has ended its sending with that.
std::string bytes_of_next(const StreamCaller& caller, OpenStream& open, Term handle, Term message) {
    if (open.has_sent_all) throw ArgumentError{"sending_has_ended"_atom, handle};
    std::string bytes = bytes_to_send(caller, open, message);
    open.has_sent_all = open.method != nullptr && !open.method->streams_requests();
    return bytes;
}

// The port has stopped reading, so earlier messages are still held up on their way. The first of
// them would be timed as the reply to a request that takes any message.
void refuse_behind_backlog(const StreamCaller& caller, OpenStream& open, Term handle) {
    std::unique_lock lock(open.connection->mutex);
    if (!open.stream->is_full() || open.stream->end) return;
    lock.unlock();
    release_stream(caller.test, caller.host, open);
    open.has_failed = true;
    throw ArgumentError{"unread_messages"_atom, handle};
}

}  // namespace

Result send_message(Context& context, Args args) {
    const StreamCaller caller(context);
    const std::shared_ptr<OpenStream> open = caller.need(args[0]);
    std::string bytes = bytes_of_next(caller, *open, args[0], args[1]);
    if (!caller.begin({.open = open, .verb = "SEND", .is_untimed = true}, open->name, std::nullopt))
        return Context::await();
    show_sent(caller, args[1]);
    caller.post(Awaited::sending, std::move(bytes));
    return await_done(context, args);
}

Result await_message(Context& context, Args args) {
    const StreamCaller caller(context);
    const std::shared_ptr<OpenStream> open = caller.need(args[1]);
    const StreamOptions options = options_of_wait(caller, *open, options_at(context, args, 2));
    // The server would wait for ever, and be blamed for that.
    if (open->method != nullptr && !open->method->streams_requests() && !open->has_sent_all)
        throw ArgumentError{"no_request_sent"_atom, args[1]};
    if (!caller.begin({.open = open,
                       .verb = "AWAIT",
                       .may_time_out = true,
                       .may_end = options.may_end,
                       .event = options.event},
                      name_in(args[0]), options.timeout))
        return Context::await();
    caller.post(Awaited::message);
    return await_match(context, &options.match);
}

// A timeout ends the stream, since the late reply would be taken for that of the next request.
Result request_message(Context& context, Args args) {
    const StreamCaller caller(context);
    const std::shared_ptr<OpenStream> open = caller.need(args[1]);
    const StreamOptions options = options_of_wait(caller, *open, options_at(context, args, 3));
    std::string name = name_in(args[0]);
    if (options.match.is_nil()) refuse_behind_backlog(caller, *open, args[1]);
    std::string bytes = bytes_of_next(caller, *open, args[1], args[2]);
    if (!caller.begin({.open = open, .verb = "REQUEST", .may_end = options.may_end},
                      std::move(name), options.timeout))
        return Context::await();
    show_sent(caller, args[2]);
    caller.post(Awaited::message, std::move(bytes));
    return await_match(context, &options.match);
}

// Its arguments are {value, Value} or `exception`, for how the fun ended; the fun; and the message.
Result end_match(Context& context, Args args) {
    const StreamCaller caller(context);
    if (caller.streams.wait == nullptr || !std::exchange(caller.wait().is_matching, false))
        return context.badarg();
    caller.test.count_open_steps(caller.host, 1);
    const Term verdict = args[0].is_tuple(2) ? args[0][1] : Term::none();
    if (verdict == "true"_atom) return accept_message(caller, args[2]);
    if (verdict == "false"_atom && args[1].is_fun()) return pass_over(caller, args[1]);
    const Term failure = caller.conclude({"exception", caller.host.now()});
    return verdict.is_value() ? context.error("not_boolean"_atom, verdict) : failure;
}

Result ping_server(Context& context, Args args) {
    const StreamCaller caller(context);
    const std::shared_ptr<OpenStream> open = caller.need(args[1]);
    const StreamOptions options(context.heap(), options_at(context, args, 2), {"timeout"_atom});
    if (!caller.begin({.open = open, .verb = "PING", .may_time_out = true}, name_in(args[0]),
                      options.timeout))
        return Context::await();
    caller.post(Awaited::pong);
    return await_done(context, args);
}

}  // namespace joist::load
