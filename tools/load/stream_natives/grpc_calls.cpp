// Starting a gRPC call, and asking a server for its method if no .proto file has that.
#include <algorithm>

#include "tools/load/grpc/framing.hpp"
#include "tools/load/grpc/grpc_port.hpp"
#include "tools/load/grpc/message_terms.hpp"
#include "tools/load/grpc/protobuf_module.hpp"
#include "tools/load/grpc/schemas.hpp"
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/defaults.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/stream_natives/bodies.hpp"
#include "tools/load/stream_natives/stream_options.hpp"
#include "tools/load/streams/stream_urls.hpp"
#include "vm/term/list_building.hpp"

namespace joist::load {
namespace {

// Of one user. Past it, the one that was used longest ago is closed, unless it has a stream open.
constexpr std::size_t most_channels = 16;

// The arguments of grpc:call or grpc:open, which outlast a wait for reflection.
struct CallArguments {
    static CallArguments in(Args args) { return {args[0], args[1], args[2], args[3], args[4]}; }

    Term step;
    Term url;
    Term method;
    Term request;
    Term options;
};

bool is_opening(Context& context) { return context.native().name == "open"; }

StreamOptions options_of_call(Context& context, Term given) {
    if (is_opening(context)) {
        return {context.heap(),
                given,
                {"metadata"_atom, "timeout"_atom, "expect"_atom, "discard"_atom, "reflect"_atom,
                 "deadline"_atom, "keep"_atom}};
    }
    return {context.heap(),
            given,
            {"metadata"_atom, "timeout"_atom, "expect"_atom, "discard"_atom, "reflect"_atom}};
}

// As in package.Service/Method.
std::string method_name_in(Term term) {
    std::string name;
    append_text(name, term);
    if (name.starts_with('/')) name.erase(0, 1);
    const auto is_allowed = [](unsigned char c) {
        return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '/';
    };
    if (std::ranges::count(name, '/') != 1 || !std::ranges::all_of(name, is_allowed))
        throw ArgumentError{"bad_method"_atom, term};
    return name;
}

const GrpcChannel& channel_to(const StreamCaller& caller, Term url_term) {
    std::vector<GrpcChannel>& channels = caller.streams.channels;
    std::string text;
    append_text(text, url_term);
    if (const auto known = std::ranges::find(channels, text, &GrpcChannel::url);
        known != channels.end()) {
        std::rotate(known, known + 1, channels.end());
    } else {
        std::string buffer;
        std::optional<Url> url =
            parse_stream_url(with_base(caller.test.plan(), text, buffer), "grpc");
        if (!url || url->target.find('?') != std::string::npos)
            throw ArgumentError{"bad_url"_atom, url_term};
        if (!url->target.ends_with('/')) url->target += '/';
        close_idle_channels(caller.test, caller.host, caller.streams, most_channels - 1);
        const auto connection = std::make_shared<StreamConnection>();
        connection->endpoint = url->endpoint;
        channels.push_back({std::move(text), std::move(*url), connection});
    }
    // There may have been no room for its port the last time.
    if (const std::shared_ptr<StreamConnection>& connection = channels.back().connection;
        !connection->port.is_port()) {
        Runtime& runtime = caller.test.runtime();
        if (const Port* port = runtime.ports().add(
                make_grpc_port(runtime.main(), connection, caller.test.origins())))
            connection->port = port->id;
    }
    return channels.back();
}

// Default headers and a URL's password go as metadata, but for what only HTTP has a use for.
std::string metadata_with_defaults(const StreamCaller& caller, const Url& url, std::string lines) {
    Request request;
    request.headers = lines;
    const std::size_t own_size = lines.size();
    if (!url.credentials.empty())
        request.add_default("authorization", basic_authorization(url.credentials));
    add_default_headers(caller.test.plan(), caller.user, url.endpoint, request);
    if (request.has_host) request.headers += "host: " + request.host + "\r\n";
    if (!request.cookie.empty()) request.headers += "cookie: " + request.cookie + "\r\n";
    each_header(std::string_view(request.headers).substr(own_size),
                [&lines](const std::string& name, std::string_view value) {
                    if (!is_reserved_metadata(name))
                        lines.append(name + ": ").append(value) += '\n';
                });
    return lines;
}

std::shared_ptr<OpenStream> new_call(const StreamCaller& caller, const GrpcChannel& channel,
                                     std::string step, std::string_view method,
                                     const StreamOptions& options) {
    std::shared_ptr<OpenStream> open =
        caller.new_stream(Protocol::grpc, std::move(step), channel.connection);
    MessageStream& stream = *open->stream;
    stream.target = channel.parsed.target + std::string(method);
    stream.request = metadata_with_defaults(caller, channel.parsed, options.metadata);
    return open;
}

// The port may see the stream at once, so all of the request is in it first.
void send_whole_call(const StreamCaller& caller, std::string bytes) {
    OpenStream& open = *caller.wait().open;
    open.has_sent_all = open.stream->ends_sending = true;
    open.stream->outbox = std::move(bytes);
    open.stream->expires = caller.wait().step.deadline;
    caller.post(Awaited::end);
    caller.attach();
}

Term method_term(Context& context, std::string_view name) {
    return name_term(name, context.heap(), context.atoms());
}

std::string service_key(const GrpcChannel& channel, std::string_view method) {
    return channel.parsed.endpoint.url() + channel.parsed.target +
           std::string(method.substr(0, method.find('/')));
}

Result call_method(Context& context, Args args);
Result await_reflection(Context& context, Args args);

Result resume_with(Context& context, NativeBody body, Args args) {
    return context.resume(body, {args[0], args[1], args[2], args[3], args[4]});
}

std::shared_ptr<OpenStream> new_question(const StreamCaller& caller, const CallArguments& call,
                                         bool is_older) {
    std::shared_ptr<OpenStream> open =
        new_call(caller, channel_to(caller, call.url), name_in(call.step),
                 is_older ? "grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
                          : "grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
                 options_of_call(caller.context, call.options));
    open->stream->has_one_reply = true;
    open->stream->expected_statuses =
        1U << grpc_status::ok | 1U << grpc_status::not_found | 1U << grpc_status::unimplemented;
    return open;
}

// Each question is a call of its own.
Result ask(const StreamCaller& caller, Args args) {
    std::string bytes;
    append_grpc_message(bytes, caller.wait().reflection->question());
    send_whole_call(caller, std::move(bytes));
    return resume_with(caller.context, with_argument_errors<await_reflection>, args);
}

Result ask_again(const StreamCaller& caller, Args args) {
    StreamWait& wait = caller.wait();
    wait.open = new_question(caller, CallArguments::in(args), wait.is_older_reflection);
    return ask(caller, args);
}

// It is the script that has named a server or a service which will not do.
Result refuse_method(const StreamCaller& caller, Term what, std::string_view method) {
    caller.withdraw();
    return caller.context.error(what, method_term(caller.context, method));
}

Result learn_schema(const StreamCaller& caller, Args args, WaitOutcome outcome) {
    const CallArguments call = CallArguments::in(args);
    const std::string method = method_name_in(call.method);
    const std::string key = service_key(channel_to(caller, call.url), method);
    Schemas& schemas = *caller.test.plan().schemas;
    // Many users ask at the start of a run, and only the first answer need be built.
    if (schemas.reflected(key) == nullptr) {
        const effort::Uninterrupted uninterrupted;
        protobuf::Built built = caller.wait().reflection->build();
        if (built.schema == nullptr) {
            caller.show("* ", built.errors);
            return caller.conclude({"bad_reflection", outcome.time});
        }
        if (!schemas.add_reflected(key, std::move(built.schema)))
            return refuse_method(caller, "too_many_services"_atom, method);
    }
    caller.conclude(outcome);
    return resume_with(caller.context, with_argument_errors<call_method>, args);
}

Result await_reflection(Context& context, Args args) {
    using Progress = protobuf::Reflection::Progress;
    const StreamCaller caller(context);
    const std::optional<WaitOutcome> outcome = caller.poll();
    if (!outcome) {
        return context.resume_when_woken(with_argument_errors<await_reflection>,
                                         {args[0], args[1], args[2], args[3], args[4]});
    }
    StreamWait& wait = caller.wait();
    MessageStream& stream = *wait.open->stream;
    // A router that knows only the older version says so in HTTP. The port changes no field of a
    // stream that has ended.
    if (outcome->cause == bad_status && stream.head.status == 404 &&
        !std::exchange(wait.is_older_reflection, true))
        return ask_again(caller, args);
    if (!outcome->cause.empty()) return caller.conclude(*outcome);
    std::unique_lock lock(wait.open->connection->mutex);
    const int status = stream.end->code.value_or(grpc_status::unknown);
    const std::optional<std::string> answer =
        status == grpc_status::ok ? std::optional(stream.take_message().data) : std::nullopt;
    lock.unlock();
    const std::string method = method_name_in(CallArguments::in(args).method);
    if (status == grpc_status::unimplemented) {
        if (!std::exchange(wait.is_older_reflection, true)) return ask_again(caller, args);
        return refuse_method(caller, "no_reflection"_atom, method);
    }
    switch (wait.reflection->take(answer)) {
    case Progress::incomplete: return ask_again(caller, args);
    case Progress::no_such_service: return refuse_method(caller, "no_such_method"_atom, method);
    case Progress::bad_answer: return caller.conclude({"bad_reflection", outcome->time});
    case Progress::complete: break;
    }
    return learn_schema(caller, args, *outcome);
}

Result reflect(const StreamCaller& caller, Args args, std::string_view method,
               std::optional<Duration> timeout) {
    std::unique_ptr<protobuf::Reflection> reflection;
    try {
        reflection = protobuf_library().reflect(method.substr(0, method.find('/')));
    } catch (const std::runtime_error& error) {
        caller.show("* ", error.what());
        throw ArgumentError{"library_unavailable"_atom, "joist_protobuf.so"_atom};
    }
    const std::shared_ptr<OpenStream> open = new_question(caller, CallArguments::in(args), false);
    if (!caller.begin({.open = open,
                       .verb = "REFLECT",
                       .is_untimed = true,
                       .row = "reflection",
                       .reflection = std::move(reflection)},
                      open->name, timeout))
        return Context::await();
    return ask(caller, args);
}

Result make_whole_call(const StreamCaller& caller, const std::shared_ptr<OpenStream>& open,
                       Term request, const StreamOptions& options) {
    const Term requests =
        open->method->streams_requests() ? request : caller.context.heap().list({request});
    std::string bytes;
    const bool is_list = each_of(requests, [&](Term message) {
        bytes += bytes_to_send(caller, *open, message);
        return true;
    });
    if (!is_list) throw ArgumentError{"not_a_list"_atom, request};
    if (!caller.begin({.open = open, .verb = "CALL", .has_phases = true}, open->name,
                      options.timeout))
        return Context::await();
    if (!open->stream->request.empty()) caller.show("> ", open->stream->request);
    for (Term rest = requests; rest.is_cons(); rest = rest.tail()) show_sent(caller, rest.head());
    caller.context.charge(bytes.size() / sizeof(Term));
    send_whole_call(caller, std::move(bytes));
    return await_end(caller.context, nullptr);
}

// A server need not answer before it has a message, so the call is open once it has been sent.
Result open_call(const StreamCaller& caller, const std::shared_ptr<OpenStream>& open,
                 const StreamOptions& options) {
    caller.make_room();
    open->is_kept = options.keeps;
    if (!caller.begin({.open = open, .verb = "OPEN", .is_untimed = true, .row = open->name},
                      open->name, options.timeout))
        return Context::await();
    if (!open->stream->request.empty()) caller.show("> ", open->stream->request);
    if (options.deadline) open->stream->expires = caller.wait().step.began + *options.deadline;
    caller.post(Awaited::opening);
    caller.attach();
    return await_opening(caller.context, nullptr);
}

Result call_method(Context& context, Args args) {
    const StreamCaller caller(context);
    caller.refuse_in_match();
    const CallArguments call = CallArguments::in(args);
    const StreamOptions options = options_of_call(context, call.options);
    const std::string name = method_name_in(call.method);
    const GrpcChannel& channel = channel_to(caller, call.url);
    std::string step = name_in(call.step);
    std::string url = is_opening(context) ? channel.url + ' ' + name : "";
    if (const auto kept = options.keeps ? caller.find_kept(step, url) : nullptr)
        return caller.handle_of(*kept);

    Schemas& schemas = *caller.test.plan().schemas;
    const protobuf::Method* method = nullptr;
    if (options.reflects || schemas.files().empty()) {
        const protobuf::Schema* schema = schemas.reflected(service_key(channel, name));
        if (schema == nullptr) return reflect(caller, args, name, options.timeout);
        method = schema->find(name);
    } else {
        method = schemas.declared(name);
    }
    if (method == nullptr) throw ArgumentError{"no_such_method"_atom, method_term(context, name)};

    const std::shared_ptr<OpenStream> open =
        new_call(caller, channel, std::move(step), name, options);
    open->url = std::move(url);
    open->method = method;
    open->stream->has_one_reply = !method->streams_replies();
    open->stream->expected_statuses = static_cast<std::uint32_t>(options.expected.to_ulong());
    open->stream->discards = options.discards;
    return is_opening(context) ? open_call(caller, open, options)
                               : make_whole_call(caller, open, call.request, options);
}

}  // namespace

Result start_grpc(Context& context, Args args) {
    const bool has_request = !is_opening(context);
    const std::array all{args[0], args[1], args[2], has_request ? args[3] : Term::nil(),
                         options_at(context, args, has_request ? 4 : 3)};
    return call_method(context, all.data());
}

}  // namespace joist::load
