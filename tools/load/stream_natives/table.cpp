// The modules `ws`, `sse` and `grpc`.
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/stream_natives/bodies.hpp"

namespace joist::load {
namespace {

constexpr NativeBody connecting = with_argument_errors<connect_stream>;
constexpr NativeBody sending = with_argument_errors<send_message>;
constexpr NativeBody awaiting = with_argument_errors<await_message>;
constexpr NativeBody requesting = with_argument_errors<request_message>;
constexpr NativeBody pinging = with_argument_errors<ping_server>;
constexpr NativeBody finishing = with_argument_errors<finish_stream>;
constexpr NativeBody closing_stream = with_argument_errors<close_by_handle>;
constexpr NativeBody describing = with_argument_errors<describe_stream>;
constexpr NativeBody calling_grpc = with_argument_errors<start_grpc>;

using enum NativeKind;
constexpr auto stream_natives = std::to_array<Native>({
    {"ws:connect(Step, Url) -> {ok, Socket} | {error, Cause}", effect, connecting,
     "Opens a [WebSocket](load-streams.md#websocket), and times its handshake under the name "
     "`Step`."},
    {"ws:connect(Step, Url, Options) -> {ok, Socket} | {error, Cause}", effect, connecting,
     "Opens a WebSocket with options such as `headers`, `protocols` and `keep`."},
    {"ws:send(Socket, Message) -> ok | {error, Cause}", effect, sending,
     "Sends text, `{json, Term}` or `{binary, Bytes}`. It counts as a request only if it fails."},
    {"ws:request(Step, Socket, Message) -> {ok, Reply} | {error, Cause}", effect, requesting,
     "Sends a message, and times the round trip until the next one has come."},
    {"ws:request(Step, Socket, Message, Options) -> {ok, Reply} | done | {error, Cause}", effect,
     requesting, "Sends a message, and times the round trip until one has come that matches."},
    {"ws:await(Step, Socket) -> {ok, Message} | {error, Cause}", effect, awaiting,
     "Times the wait for the next message."},
    {"ws:await(Step, Socket, Options) -> {ok, Message} | done | {error, Cause}", effect, awaiting,
     "Times the wait for a message that [matches](load-streams.md#waiting-for-a-message)."},
    {"ws:ping(Step, Socket) -> ok | {error, Cause}", effect, pinging,
     "Sends a ping, and times the wait for its pong."},
    {"ws:ping(Step, Socket, Options) -> ok | {error, Cause}", effect, pinging,
     "Sends a ping, and waits for its pong for as long as the option `timeout` says."},
    {"ws:info(Socket) -> Map", effect, describing,
     "Returns the `headers` of the handshake, any `protocol`, and any `close` from the server."},
    {"ws:close(Socket) -> ok | {error, Cause}", effect, closing_stream,
     "Closes a WebSocket with the code 1000. An error is one that the script had not yet met."},
    {"ws:close(Socket, Code, Reason) -> ok | {error, Cause}", effect, closing_stream,
     "Closes a WebSocket with that code and text."},

    {"sse:connect(Step, Url) -> {ok, Stream} | {error, Cause}", effect, connecting,
     "Opens a stream of [server-sent events](load-streams.md#server-sent-events), timed until its "
     "headers have come."},
    {"sse:connect(Step, Url, Options) -> {ok, Stream} | {error, Cause}", effect, connecting,
     "Opens a stream of events with options such as `headers`, `json` and `keep`."},
    {"sse:await(Step, Stream) -> {ok, Event} | {error, Cause}", effect, awaiting,
     "Times the wait for the next event, which is a map of `event`, `data` and `id`."},
    {"sse:await(Step, Stream, Options) -> {ok, Event} | done | {error, Cause}", effect, awaiting,
     "Times the wait for an event that [matches](load-streams.md#waiting-for-a-message)."},
    {"sse:finish(Step, Stream) -> {ok, Events} | {error, Cause}", effect, finishing,
     "Times the wait for the end of the stream, and returns the events that were not yet taken."},
    {"sse:finish(Step, Stream, Options) -> {ok, Events} | {error, Cause}", effect, finishing,
     "Waits for the end of the stream for as long as the option `timeout` says."},
    {"sse:info(Stream) -> Map", effect, describing, "Returns the `headers` of the reply."},
    {"sse:close(Stream) -> ok | {error, Cause}", effect, closing_stream,
     "Closes a stream of events. An error is one that the script had not yet met."},

    {"grpc:call(Step, Url, Method, Request) -> {ok, Reply} | {error, Cause}", effect, calling_grpc,
     "Makes a whole [gRPC call](load-streams.md#grpc) of any kind, timed under the name `Step`."},
    {"grpc:call(Step, Url, Method, Request, Options) -> {ok, Reply} | {error, Cause}", effect,
     calling_grpc,
     "Makes a whole gRPC call with options such as `metadata`, `timeout` and `expect`."},
    {"grpc:open(Step, Url, Method) -> {ok, Stream} | {error, Cause}", effect, calling_grpc,
     "Starts a gRPC call whose messages are sent and taken one by one."},
    {"grpc:open(Step, Url, Method, Options) -> {ok, Stream} | {error, Cause}", effect, calling_grpc,
     "Starts a gRPC call with options such as `metadata`, `deadline` and `keep`."},
    {"grpc:send(Stream, Message) -> ok | {error, Cause}", effect, sending,
     "Sends a message, which is a map. It counts as a request only if it fails."},
    {"grpc:request(Step, Stream, Message) -> {ok, Reply} | {error, Cause}", effect, requesting,
     "Sends a message, and times the round trip until the next one has come."},
    {"grpc:request(Step, Stream, Message, Options) -> {ok, Reply} | done | {error, Cause}", effect,
     requesting, "Sends a message, and times the round trip until one has come that matches."},
    {"grpc:await(Step, Stream) -> {ok, Message} | {error, Cause}", effect, awaiting,
     "Times the wait for the next message."},
    {"grpc:await(Step, Stream, Options) -> {ok, Message} | done | {error, Cause}", effect, awaiting,
     "Times the wait for a message that [matches](load-streams.md#waiting-for-a-message)."},
    {"grpc:finish(Step, Stream) -> {ok, Reply} | {error, Cause}", effect, finishing,
     "Ends the sending, and times the wait for the call's status."},
    {"grpc:finish(Step, Stream, Options) -> {ok, Reply} | {error, Cause}", effect, finishing,
     "Ends the sending, and waits for the status for as long as the option `timeout` says."},
    {"grpc:info(Stream) -> Map", effect, describing,
     "Returns the call's `headers`, and its `status`, `details` and `trailers` once it has them."},
    {"grpc:close(Stream) -> ok | {error, Cause}", effect, closing_stream,
     "Cancels a call, unless it has ended. An error is one that the script had not yet met."},

    {"joist_internal:connect_websocket(Url, Options) -> {ok, Socket} | {error, Cause}", effect,
     with_argument_errors<connect_for_url>,
     "Opens the WebSocket of a test without a script. Only a failure counts as a request."},
    {"joist_internal:end_match(Verdict, Fun, Message) -> Outcome", effect,
     with_argument_errors<end_match>,
     "Goes on with the wait for a message, once the fun of its option `match` has judged one."},
});

}  // namespace

NativeGroup stream_group() { return {"Load tests", stream_natives}; }

}  // namespace joist::load
