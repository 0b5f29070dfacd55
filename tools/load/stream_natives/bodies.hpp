// The bodies of the natives that table.cpp lists. They run on the calling user's scheduler, and may
// throw ArgumentError.
#pragma once

#include <string>

#include "tools/load/stream_natives/stream_caller.hpp"

namespace joist::load {

// In connecting.cpp.
Result connect_stream(Context& context, Args args);
Result connect_for_url(Context& context, Args args);
// The continuation of a wait for a stream to open.
Result await_opening(Context& context, Args args);

// In grpc_calls.cpp: grpc:call and grpc:open.
Result start_grpc(Context& context, Args args);

// In exchanging.cpp.
Result send_message(Context& context, Args args);
Result await_message(Context& context, Args args);
Result request_message(Context& context, Args args);
Result end_match(Context& context, Args args);
Result ping_server(Context& context, Args args);

// In ending.cpp.
Result finish_stream(Context& context, Args args);
Result close_by_handle(Context& context, Args args);
Result describe_stream(Context& context, Args args);
// The continuation of a wait for a stream's end.
Result await_end(Context& context, Args args);

// In message_forms.cpp: a message as a script gives it, in the bytes that carry it.
std::string bytes_to_send(const StreamCaller& caller, const OpenStream& open, Term message);
// A message as a script gets it. Gives none() if a server's bytes are no reply of the gRPC method.
Term message_term(const StreamCaller& caller, const OpenStream& open, const StreamMessage& message);
// `pattern` is a binary or a map, and `term` is the message's.
bool matches_pattern(Arena& heap, Term pattern, const OpenStream& open,
                     const StreamMessage& message, Term term);
// For --debug.
void show_sent(const StreamCaller& caller, Term message);
void show_received(const StreamCaller& caller, const OpenStream& open, const StreamMessage& message,
                   Term term);

// The argument at that index if the native has one there, and otherwise no options.
inline Term options_at(Context& context, Args args, std::size_t index) {
    return context.native().arity > index ? args[index] : Term::nil();
}

}  // namespace joist::load
