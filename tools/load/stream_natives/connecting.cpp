// Opening a WebSocket or a stream of events, each of which starts as a request in HTTP.
#include <fmt/core.h>

#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/defaults.hpp"
#include "tools/load/natives/fetching.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/stream_natives/bodies.hpp"
#include "tools/load/stream_natives/stream_options.hpp"
#include "tools/load/streams/event_port.hpp"
#include "tools/load/streams/stream_urls.hpp"
#include "tools/load/streams/websocket_port.hpp"

namespace joist::load {
namespace {

// The lines of the handshake go in before the default headers, and so take the place of any of
// those.
std::string ask_for_upgrade(Context& context, Request& request, const StreamOptions& options) {
    if (load_wslay()) throw ArgumentError{"library_unavailable"_atom, "libwslay.so.1"_atom};
    each_header(request.headers, [&context](const std::string& name, std::string_view /*value*/) {
        if (is_handshake_header(name))
            throw ArgumentError{"bad_header_name"_atom, context.atoms().intern(name)};
    });
    std::string key = new_websocket_key();
    request.headers += "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n";
    request.headers.append("Sec-WebSocket-Key: ").append(key) += "\r\n";
    const char* before = "Sec-WebSocket-Protocol: ";
    for (const std::string& name : options.subprotocols)
        request.headers.append(std::exchange(before, ", ")) += name;
    if (!options.subprotocols.empty()) request.headers += "\r\n";
    return key;
}

// They may come from a header as well as from the option.
std::vector<std::string> subprotocols_in(const Request& request) {
    std::string all;
    each_header(request.headers, [&all](const std::string& name, std::string_view value) {
        if (name == "sec-websocket-protocol") all.append(value) += ',';
    });
    return list_in_header(all);
}

void ask_for_events(Request& request, const StreamOptions& options) {
    if (request.has_body) request.method = "POST";
    if (!options.method.is_nil()) request.method = method_in(options.method);
    request.add_default("Accept", "text/event-stream");
    request.add_default("Accept-Encoding", "identity");
}

StreamOptions options_of_connect(const StreamCaller& caller, Term given) {
    Arena& heap = caller.context.heap();
    if (caller.protocol() == Protocol::websocket) {
        return {heap,
                given,
                {"timeout"_atom, "keep"_atom, "discard"_atom, "protocols"_atom, "fragment"_atom},
                {"headers"_atom, "query"_atom, "basic_auth"_atom}};
    }
    return {heap,
            given,
            {"timeout"_atom, "keep"_atom, "discard"_atom, "method"_atom},
            {"headers"_atom, "query"_atom, "basic_auth"_atom, "body"_atom, "json"_atom, "form"_atom,
             "multipart"_atom}};
}

// With a `row`, a success is shown there and is left out of the totals.
Result open_connection(const StreamCaller& caller, std::string name, Term url_term, Term given,
                       std::string row) {
    Context& context = caller.context;
    const StreamOptions options = options_of_connect(caller, given);
    std::string url_text;
    append_text(url_text, url_term);
    if (const auto kept = options.keeps ? caller.find_kept(name, url_text) : nullptr)
        return caller.handle_of(*kept);
    const bool is_websocket = caller.protocol() == Protocol::websocket;
    std::string buffer;
    const std::optional<Url> url = parse_stream_url(with_base(caller.test.plan(), url_text, buffer),
                                                    is_websocket ? "ws" : "http");
    if (!url) throw ArgumentError{"bad_url"_atom, url_term};
    Request request;
    request.method = "GET";
    request.target = url->target;
    request.use_credentials(url->credentials);
    request.read_options(options.request_options);
    std::string key = is_websocket ? ask_for_upgrade(context, request, options) : "";
    if (!is_websocket) ask_for_events(request, options);
    add_default_headers(caller.test.plan(), caller.user, url->endpoint, request);
    WebSocketOffer offer{std::move(key), subprotocols_in(request)};
    caller.make_room();

    const auto connection = std::make_shared<StreamConnection>();
    connection->endpoint = url->endpoint;
    const std::shared_ptr<OpenStream> open = caller.new_stream(caller.protocol(), name, connection);
    open->url = std::move(url_text);
    open->is_kept = options.keeps;
    open->fragment_bytes = options.fragment_bytes;
    open->stream->discards = options.discards;
    open->stream->target = request.target;
    const Endpoint cookie_endpoint =
        request.has_host ? CookieJar::named_by(url->endpoint, request.host) : url->endpoint;
    std::string cookies = request.cookie;
    caller.user.cookies.append_for(cookies, cookie_endpoint, request.target,
                                   cookie_time(caller.host));
    request.write(open->stream->request, url->endpoint.authority(), cookies);

    const bool is_untimed = !row.empty();
    if (!caller.begin({.open = open,
                       .verb = "CONNECT",
                       .is_untimed = is_untimed,
                       .row = std::move(row),
                       .has_phases = true,
                       .cookie_endpoint = cookie_endpoint},
                      std::move(name), options.timeout))
        return Context::await();
    caller.show("> ", open->stream->request);
    caller.attach();
    caller.post(Awaited::opening);
    Runtime& runtime = caller.test.runtime();
    OriginCache& origins = caller.test.origins();
    if (const Port* port = runtime.ports().add(
            is_websocket
                ? make_websocket_port(runtime.main(), connection, origins, std::move(offer))
                : make_event_port(runtime.main(), connection, origins)))
        connection->port = port->id;
    return await_opening(context, nullptr);
}

// A refusal may set cookies too.
void take_head(const StreamCaller& caller) {
    const StreamWait& wait = caller.wait();
    const MessageStream& stream = *wait.open->stream;
    std::unique_lock lock(wait.open->connection->mutex);
    const Reply head = stream.head;
    lock.unlock();
    if (head.status == 0) return;
    head.each_field([&](std::string_view name, std::string_view value) {
        if (name != "set-cookie") return;
        caller.user.cookies.take(value, *wait.cookie_endpoint, stream.target,
                                 cookie_time(caller.host));
    });
    if (caller.is_debugging()) caller.show("< ", fmt::format("{}\n{}", head.status, head.fields));
}

}  // namespace

Result await_opening(Context& context, Args /*args*/) {
    const StreamCaller caller(context);
    const std::optional<WaitOutcome> outcome = caller.poll();
    if (!outcome) return context.resume_when_woken(with_argument_errors<await_opening>, {});
    if (caller.wait().cookie_endpoint) take_head(caller);
    const std::shared_ptr<OpenStream> open = caller.wait().open;
    if (const Term failure = caller.conclude(*outcome); failure.is_value()) return failure;
    caller.streams.open.push_back(open);
    return caller.handle_of(*open);
}

Result connect_stream(Context& context, Args args) {
    return open_connection(StreamCaller(context), name_in(args[0]), args[1],
                           options_at(context, args, 2), "");
}

// A failure is that of the iteration's one request.
Result connect_for_url(Context& context, Args args) {
    return open_connection(StreamCaller(context), "request", args[0], args[1], "connect");
}

}  // namespace joist::load
