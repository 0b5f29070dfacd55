// The module `http`. A request is written here, carried by a Connection, and judged here again,
// where its cookies are kept and its redirects followed.
#include <fmt/format.h>

#include "tools/load/http/json_terms.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/run/load_test.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

// Of one user. Past it, the one that has been idle longest is closed.
constexpr std::size_t most_connections = 16;
constexpr std::size_t most_shown_bytes = 4096;
constexpr std::size_t most_decoded_bytes = std::size_t{1} << 30;

// By the monotonic clock, so that a step of the wall clock expires no cookie.
CookieJar::Time cookie_time(Host& host) {
    return CookieJar::Time(std::chrono::floor<std::chrono::milliseconds>(
        host.now().time_since_epoch() + host.shared().time_offset));
}

Endpoint cookie_endpoint(const User& user) {
    const Endpoint& endpoint = user.connections.back().endpoint();
    return user.request.has_host ? CookieJar::named_by(endpoint, user.request.host) : endpoint;
}

std::string with_line_prefix(const char* mark, std::string_view text) {
    std::string lines = mark;
    for (const char c : text.substr(0, most_shown_bytes)) {
        lines += c;
        if (c == '\n') lines += mark;
    }
    if (text.size() > most_shown_bytes)
        lines += fmt::format("... and {} bytes more", text.size() - most_shown_bytes);
    return lines + '\n';
}

void mark_as_latest(User& user, std::vector<Connection>::iterator connection) {
    std::rotate(connection, connection + 1, user.connections.end());
}

void connect_to(LoadTest& test, Host& host, User& user, const Endpoint& endpoint) {
    std::vector<Connection>& all = user.connections;
    if (const auto found = std::ranges::find(all, endpoint, &Connection::endpoint);
        found != all.end())
        return mark_as_latest(user, found);
    if (all.size() == most_connections) {
        all.front().close(host);
        all.erase(all.begin());
    }
    all.emplace_back(test.runtime(), test.origins(), endpoint);
}

// A URL that starts as one of the user's connections does needs no parsing.
void select_connection(LoadTest& test, Host& host, User& user, Term url_term) {
    std::string copy;
    if (!bits::is_binary(url_term)) append_text(copy, url_term);
    const std::optional<Bytes> bytes =
        bits::is_binary(url_term) ? std::optional<Bytes>(std::in_place, url_term) : std::nullopt;
    const std::string_view text = bytes ? bytes->text() : copy;
    const auto known = std::ranges::find_if(user.connections, [text](const Connection& connection) {
        const std::string_view prefix = connection.prefix();
        return text.starts_with(prefix) && text.substr(prefix.size()).starts_with('/');
    });
    if (known != user.connections.end()) {
        append_target(user.request.target, text.substr(known->prefix().size()));
        return mark_as_latest(user, known);
    }
    const std::optional<Url> url = Url::parse(text);
    if (!url) throw ArgumentError{"bad_url"_atom, url_term};
    user.request.target = url->target;
    connect_to(test, host, user, url->endpoint);
}

Result await_reply(Context& context, Args args);

Result send(Context& context, LoadTest& test, User& user) {
    Host& host = context.host();
    const Request& request = user.request;
    Connection& connection = user.connections.back();
    Exchange& exchange = connection.exchange();
    std::string cookies = request.cookie;
    if (!user.cookies.empty())
        user.cookies.append_for(cookies, cookie_endpoint(user), request.target, cookie_time(host));
    const std::string_view prefix = connection.prefix();
    request.write(exchange.request, prefix.substr(prefix.find('/') + 2), cookies);
    exchange.reply_options = {request.method == "HEAD",
                              request.is_discarded && !test.plan().is_debugging,
                              test.plan().most_body_bytes};
    exchange.asks_to_close = request.asks_to_close;
    exchange.is_idempotent = request.is_idempotent();
    exchange.deadline = user.request_step->deadline;
    exchange.waiter = context.process().pid;
    test.show(host, [&] {
        return fmt::format("* {}: {}{}\n{}", user.request_step->name, prefix, request.target,
                           with_line_prefix("> ", exchange.request));
    });
    context.charge(exchange.request.size() / sizeof(Term));
    connection.send(host);
    return exchange.is_done.load(std::memory_order_acquire)
               ? context.resume(await_reply, {})
               : context.resume_when_woken(await_reply, {});
}

// The values of a name that comes more than once are joined.
Term header_map(Arena& heap, const Reply& reply) {
    std::vector<std::pair<std::string_view, std::string_view>> fields;
    reply.each_field([&](auto name, auto value) { fields.emplace_back(name, value); });
    std::ranges::sort(fields, {},
                      [](auto& field) { return std::pair(field.first, field.second.data()); });
    std::vector<map::Entry> entries;
    entries.reserve(fields.size());
    std::string joined;
    for (auto field = fields.begin(); field != fields.end();) {
        const std::string_view name = field->first;
        joined = field->second;
        for (++field; field != fields.end() && field->first == name; ++field)
            joined.append(", ") += field->second;
        entries.push_back({bits::from_bytes(heap, name), bits::from_bytes(heap, joined)});
    }
    return map::from_entries(heap, entries);
}

Term outcome_of(Context& context, const Reply& reply, std::string_view error, bool is_discarded) {
    Arena& heap = context.heap();
    if (!error.empty()) {
        const Term cause = context.atoms().intern(error);
        return error_term(heap, cause.is_value() ? cause : "error"_atom);
    }
    const map::Entry status{"status"_atom, Term::small(reply.status)};
    if (is_discarded) return ok_term(heap, map::from_entries(heap, {&status, 1}));
    context.charge((reply.body.size() + reply.fields.size()) / sizeof(Term));
    const Term body = bits::from_bytes(heap, reply.body);
    if (!body.is_value()) return error_term(heap, "body_too_large"_atom);
    return ok_term(
        heap,
        map::from_entries(
            heap, std::array<map::Entry, 3>{
                      {{"body"_atom, body}, {"headers"_atom, header_map(heap, reply)}, status}}));
}

// A body cannot be sent without the password in it, as a header can. A move to TLS on the same host
// gives nothing away.
bool would_leak(const Request& request, int status, const Endpoint& from, const Endpoint& to) {
    const bool is_upgrade = from.host == to.host && !from.is_secure && to.is_secure;
    return from != to && !is_upgrade && request.survives(status) && holds_password(request.body);
}

// Keeps the cookies and decodes the body. Gives where to go next, if the reply is a redirect.
std::optional<Url> process_reply(LoadTest& test, Host& host, User& user, Exchange& exchange) {
    Reply& reply = exchange.reply;
    if (!exchange.error.empty() || reply.fields.empty()) return std::nullopt;
    const Endpoint& endpoint = user.connections.back().endpoint();
    reply.each_field([&](std::string_view name, std::string_view value) {
        if (name == "set-cookie")
            user.cookies.take(value, cookie_endpoint(user), user.request.target, cookie_time(host));
    });
    const bool redirects = ((reply.status >= 301 && reply.status <= 303) || reply.status == 307 ||
                            reply.status == 308) &&
                           user.request.redirects.value_or(test.plan().redirects) != 0;
    const std::optional<std::string_view> location =
        redirects ? reply.field("location") : std::nullopt;
    if (!location) {
        // A range is of the coded bytes, so it cannot be decoded by itself.
        constexpr int partial_content = 206;
        if (reply.status == partial_content) return std::nullopt;
        exchange.error =
            reply.decode_body(std::min(test.plan().most_body_bytes, most_decoded_bytes));
        return std::nullopt;
    }
    const Url here{endpoint, user.request.target};
    std::optional<Url> next = Url::parse(*location, &here);
    if (!next) exchange.error = "bad_redirect";
    if (next && would_leak(user.request, reply.status, endpoint, next->endpoint))
        exchange.error = "unsafe_redirect";
    if (user.redirects_left-- == 0) exchange.error = "too_many_redirects";
    return exchange.error.empty() ? next : std::nullopt;
}

void record_exchange(LoadTest& test, Host& host, User& user, Exchange& exchange, bool is_redirect) {
    OpenStep& step = *user.request_step;
    step.began += exchange.held_back;
    step.deadline += std::exchange(exchange.held_back, {});
    const bool has_reply = exchange.error.empty();
    const Statuses& expected =
        user.request.expected.empty() ? test.plan().expected : user.request.expected;
    test.close_step(
        host, user, step,
        {.status = has_reply ? exchange.reply.status : 0,
         .error = exchange.error,
         .has_wrong_status = has_reply && !is_redirect && !expected.expects(exchange.reply.status),
         .is_redirect = is_redirect},
        exchange.ended);
    test.show(host, [&] {
        const std::string took = show_duration(exchange.ended - step.began);
        if (!has_reply) return fmt::format("* {} after {}\n\n", exchange.error, took);
        return with_line_prefix("< ", fmt::format("{} in {}\n{}\n{}", exchange.reply.status, took,
                                                  exchange.reply.fields, exchange.reply.body)) +
               '\n';
    });
    const LoadTest::Recording metrics = test.record(host);
    metrics->connections += std::exchange(exchange.connections, 0);
    metrics->resent += std::exchange(exchange.resent, 0);
    metrics->bytes_sent += std::exchange(exchange.bytes_sent, 0);
    metrics->bytes_received += std::exchange(exchange.bytes_received, 0);
}

Result await_reply(Context& context, Args /*args*/) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    Host& host = context.host();
    Exchange& exchange = user.connections.back().exchange();
    if (!exchange.is_done.load(std::memory_order_acquire))
        return context.resume_when_woken(await_reply, {});
    const std::optional<Url> next = process_reply(test, host, user, exchange);
    record_exchange(test, host, user, exchange, next.has_value());
    const Term outcome =
        next ? Term::none()
             : outcome_of(context, exchange.reply, exchange.error, user.request.is_discarded);
    for (std::string* buffer : {&exchange.request, &exchange.reply.fields, &exchange.reply.body})
        recycle(*buffer);
    if (!next) {
        user.request_step.reset();
        user.request.clear();
        return outcome;
    }
    user.request.redirect(exchange.reply.status,
                          next->endpoint != user.connections.back().endpoint());
    user.request.target = next->target;
    connect_to(test, host, user, next->endpoint);
    return send(context, test, user);
}

Result begin(Context& context, Term name, std::string_view method, Term url, Term options) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    Request& request = user.request;
    if (!request.method.empty()) request.clear();  // after one that was refused
    request.method = method;
    select_connection(test, context.host(), user, url);
    request.read_options(options);
    user.redirects_left = request.redirects.value_or(test.plan().redirects);
    user.request_step = test.open_step(context.host(), user, name_in(name), request.timeout);
    return user.request_step ? send(context, test, user) : Context::await();
}

Result with_own_method(Context& context, Args args) {
    const Native& native = context.native();
    std::string method(native.name);
    for (char& c : method) c = static_cast<char>(std::toupper(c));
    return begin(context, args[0], method, args[1], native.arity == 3 ? args[2] : Term::nil());
}

Result with_any_method(Context& context, Args args) {
    std::string method;
    append_text(method, args[1]);
    for (char& c : method) c = args[1].is_atom() ? static_cast<char>(std::toupper(c)) : c;
    if (!is_token(method)) throw ArgumentError{"bad_method"_atom, args[1]};
    return begin(context, args[0], method, args[2], args[3]);
}

Term or_undefined(Term value) { return value.is_value() ? value : "undefined"_atom; }

// What a server sent is not the script's fault, and so raises nothing.
Result json_part(Context& context, Args args) {
    std::string pointer;
    append_text(pointer, args[1]);
    if (!bits::is_binary(args[0])) return context.badarg();
    if (!pointer.empty() && !pointer.starts_with('/'))
        throw ArgumentError{"bad_pointer"_atom, args[1]};
    const Term document = read_json(context.heap(), Bytes(args[0]).text());
    return or_undefined(follow_pointer(context.heap(), document, pointer));
}

Result json_whole(Context& context, Args args) {
    return json_part(context, std::array{args[0], Term::nil()}.data());
}

Result to_json(Context& context, Args args) {
    std::string text;
    if (const Term culprit = append_json(text, args[0]); culprit.is_value())
        throw ArgumentError{"not_json"_atom, culprit};
    return context.checked(bits::from_bytes(context.heap(), text));
}

Result header(Context& context, Args args) {
    const Term reply = args[0].is_tuple(2) && args[0][0] == "ok"_atom ? args[0][1] : args[0];
    if (reply.is_tuple(2) && reply[0] == "error"_atom) return "undefined"_atom;
    const Term headers = reply.is_map() ? map::get(reply, "headers"_atom) : Term::nil();
    if (!headers.is_value() || !headers.is_map()) return context.badarg();
    const Term name = bits::from_bytes(context.heap(), in_lower_case(name_in(args[1])));
    return or_undefined(map::get(headers, name));
}

Result cookie(Context& context, Args args) {
    const std::string* value = LoadTest::of(context).user(context).cookies.find(
        name_in(args[0]), cookie_time(context.host()));
    return value != nullptr ? bits::from_bytes(context.heap(), *value) : "undefined"_atom;
}

Result escape(Context& context, Args args) {
    std::string text;
    std::string escaped;
    append_text(text, args[0]);
    append_escaped(escaped, text);
    return context.checked(bits::from_bytes(context.heap(), escaped));
}

Result forget(Context& context, Args /*args*/) {
    User& user = LoadTest::of(context).user(context);
    user.cookies = {};
    for (Connection& connection : std::exchange(user.connections, {}))
        connection.close(context.host());
    return "ok"_atom;
}

using enum NativeKind;
constexpr NativeBody named = with_argument_errors<with_own_method>;
constexpr WorkEstimate parsing = natives::work::times<natives::work::top_of<0>, 4>;
constexpr auto http_natives = std::to_array<Native>({
    {"http:get(Step, Url) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a GET request, timed under the name `Step`. [Replies and causes](load-tests.md#http) "
     "are the same for every method."},
    {"http:get(Step, Url, Options) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a GET request with [options](load-tests.md#http), timed under the name `Step`."},
    {"http:head(Step, Url) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a HEAD request, timed under the name `Step`."},
    {"http:head(Step, Url, Options) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a HEAD request with options, timed under the name `Step`."},
    {"http:delete(Step, Url) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a DELETE request, timed under the name `Step`."},
    {"http:delete(Step, Url, Options) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a DELETE request with options, timed under the name `Step`."},
    {"http:post(Step, Url) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a POST request with no body, timed under the name `Step`."},
    {"http:post(Step, Url, Options) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a POST request with options such as `json` or `form`, timed under the name `Step`."},
    {"http:put(Step, Url, Options) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a PUT request with options such as `body` or `json`, timed under the name `Step`."},
    {"http:patch(Step, Url, Options) -> {ok, Reply} | {error, Cause}", effect, named,
     "Sends a PATCH request with options such as `body` or `json`, timed under the name `Step`."},
    {"http:request(Step, Method, Url, Options) -> {ok, Reply} | {error, Cause}", effect,
     with_argument_errors<with_any_method>,
     "Sends a request with any method, given as an atom or as text, timed under the name `Step`."},
    {"http:json(Binary) -> Term | undefined", pure, with_argument_errors<json_whole>,
     "Parses JSON, or returns `undefined` if `Binary` is not JSON.", parsing},
    {"http:json(Binary, Pointer) -> Term | undefined", pure, with_argument_errors<json_part>,
     "Parses JSON, and returns the value at a JSON pointer such as `\"/items/0/id\"`, if it has "
     "one.",
     parsing},
    {"http:to_json(Term) -> Binary", pure, with_argument_errors<to_json>,
     "Writes `Term` as JSON. Strings are binaries, and `nil` is `null`.",
     natives::work::whole_of<0>},
    {"http:header(Reply, Name) -> Value | undefined", pure, with_argument_errors<header>,
     "Returns a header of a reply, or of the outcome of a request. `Name` may be in any case."},
    {"http:cookie(Name) -> Value | undefined", effect, with_argument_errors<cookie>,
     "Returns the value of one of the calling user's cookies."},
    {"http:escape(Text) -> Binary", pure, with_argument_errors<escape>,
     "Percent-encodes `Text`, so that it can be one part of a URL.", natives::work::top_of<0>},
    {"http:forget() -> ok", effect, forget,
     "Drops the calling user's cookies and connections, so that it comes back as a new visitor."},
});

}  // namespace

NativeGroup http_group() { return {"Load tests", http_natives}; }

}  // namespace joist::load
