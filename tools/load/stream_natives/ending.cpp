// Waiting for the end of a stream, closing one, and what a server has said of it.
#include <fmt/core.h>

#include "tools/load/grpc/statuses.hpp"
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/stream_natives/bodies.hpp"
#include "tools/load/stream_natives/stream_options.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

// The mutex must be held.
std::vector<map::Entry> facts_of(Context& context, const OpenStream& open) {
    Arena& heap = context.heap();
    const MessageStream& stream = *open.stream;
    std::vector<map::Entry> facts{
        {"headers"_atom, map_of_fields(heap, stream.head, open.protocol)}};
    if (const auto picked = stream.head.field("sec-websocket-protocol");
        picked && open.protocol == Protocol::websocket)
        facts.push_back({"protocol"_atom, bits::from_bytes(heap, *picked)});
    if (!stream.end || !stream.end->code) return facts;
    const int code = *stream.end->code;
    const Term reason = bits::from_bytes(heap, stream.end->reason);
    if (open.protocol == Protocol::websocket) {
        facts.push_back({"close"_atom, heap.tuple({Term::small(code), reason})});
        return facts;
    }
    facts.push_back({"status"_atom, context.atoms().intern(grpc_status_name(code))});
    facts.push_back({"details"_atom, reason});
    facts.push_back({"trailers"_atom, map_of_fields(heap, stream.trailers, open.protocol)});
    return facts;
}

// What is left of a stream that has ended as its protocol says. Gives none() for a bad message.
Term remains_of(const StreamCaller& caller, const OpenStream& open) {
    Arena& heap = caller.context.heap();
    // The port changes no field of a stream that has ended, and should not wait for the decoding.
    std::vector<StreamMessage> left;
    std::unique_lock lock(open.connection->mutex);
    MessageStream& stream = *open.stream;
    while (stream.has_message()) left.push_back(stream.take_message());
    const bool is_grpc = open.protocol == Protocol::grpc;
    std::vector<map::Entry> facts =
        is_grpc ? facts_of(caller.context, open) : std::vector<map::Entry>();
    lock.unlock();

    if (is_grpc && !stream.head.fields.empty()) caller.show("< ", stream.head.fields);
    std::vector<Term> messages;
    for (const StreamMessage& message : left) {
        if (!messages.emplace_back(message_term(caller, open, message)).is_value())
            return Term::none();
        show_received(caller, open, message, messages.back());
    }
    if (!is_grpc) return heap.list(messages);
    caller.show("< ", stream.trailers.fields);
    if (open.method->streams_replies()) {
        if (!stream.discards) facts.push_back({"messages"_atom, heap.list(messages)});
    } else if (!messages.empty()) {
        facts.push_back({"message"_atom, messages.front()});
    }
    return map::from_entries(heap, facts);
}

bool has_grpc_status(const OpenStream& open, std::string_view cause) {
    const std::lock_guard lock(open.connection->mutex);
    const std::optional<StreamEnd>& end = open.stream->end;
    return end && end->code && end->cause == cause && cause != timeout_cause;
}

}  // namespace

// As in HTTP, a status that fails the request is still a reply.
Result await_end(Context& context, Args /*args*/) {
    const StreamCaller caller(context);
    const std::optional<WaitOutcome> outcome = caller.poll();
    if (!outcome) return context.resume_when_woken(with_argument_errors<await_end>, {});
    const OpenStream& open = *caller.wait().open;
    if (!outcome->cause.empty() && !has_grpc_status(open, outcome->cause))
        return caller.conclude(*outcome);
    const Term remains = remains_of(caller, open);
    if (!remains.is_value()) return caller.conclude({"bad_message", outcome->time});
    caller.conclude(*outcome);
    return ok_term(context.heap(), remains);
}

Result finish_stream(Context& context, Args args) {
    const StreamCaller caller(context);
    const std::shared_ptr<OpenStream> open = caller.need(args[1]);
    const StreamOptions options(context.heap(), options_at(context, args, 2), {"timeout"_atom});
    if (open->method != nullptr && !open->method->streams_requests() && !open->has_sent_all)
        throw ArgumentError{"no_request_sent"_atom, args[1]};
    if (!caller.begin({.open = open, .verb = "FINISH"}, name_in(args[0]), options.timeout))
        return Context::await();
    open->has_sent_all = true;
    caller.post(Awaited::end);
    return await_end(context, args);
}

Result close_by_handle(Context& context, Args args) {
    const StreamCaller caller(context);
    const std::shared_ptr<OpenStream> open = caller.find(args[0]);
    int code = close_code::normal;
    std::string reason;
    if (context.native().arity == 3) {
        if (!args[1].is_small() || !is_close_code(args[1].small_value()))
            throw ArgumentError{"bad_close_code"_atom, args[1]};
        code = static_cast<int>(args[1].small_value());
        append_text(reason, args[2]);
        if (reason.size() > longest_close_reason || !is_utf8(reason))
            throw ArgumentError{"bad_close_reason"_atom, args[2]};
    }
    if (open == nullptr) return "ok"_atom;
    caller.test.show(caller.host, [&] { return fmt::format("* {}: CLOSE\n\n", open->name); });
    const std::string_view cause =
        close_stream(caller.test, caller.host, caller.user, open, code, reason);
    return cause.empty() ? "ok"_atom : error_term(context.heap(), context.atoms().intern(cause));
}

Result describe_stream(Context& context, Args args) {
    const std::shared_ptr<OpenStream> open = StreamCaller(context).need(args[0]);
    const std::lock_guard lock(open->connection->mutex);
    return map::from_entries(context.heap(), facts_of(context, *open));
}

}  // namespace joist::load
