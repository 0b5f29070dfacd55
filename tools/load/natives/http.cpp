// The module `http`. What happens to a request once its arguments have been read is in
// fetching.hpp.
#include "tools/load/http/json_terms.hpp"
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/defaults.hpp"
#include "tools/load/natives/fetching.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/natives/reply_body.hpp"
#include "tools/load/run/load_test.hpp"
#include "tools/load/run/user_streams.hpp"
#include "tools/text/ascii.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

Result begin(Context& context, Term name, std::string_view method, Term url, Term options) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    Fetch& fetch = user.fetch;
    prepare_fetch(context, user, fetch, method, url, options);
    fetch.step = test.open_step(context.host(), user, name_in(name), fetch.request.timeout);
    return fetch.step ? fetch_and_wait(context, test, user) : Context::await();
}

Result with_own_method(Context& context, Args args) {
    const Native& native = context.native();
    const std::string method = in_upper_case(native.name);
    return begin(context, args[0], method, args[1], native.arity == 3 ? args[2] : Term::nil());
}

Result with_any_method(Context& context, Args args) {
    return begin(context, args[0], method_in(args[1]), args[2], args[3]);
}

Term or_undefined(Term value) { return value.is_value() ? value : "undefined"_atom; }

// What a server sent is not the script's fault, and so raises nothing.
Result json_part(Context& context, Args args) {
    std::string pointer;
    append_text(pointer, args[1]);
    const Term body = body_in(args[0]);
    if (!body.is_value()) return context.badarg();
    if (!pointer.empty() && !pointer.starts_with('/'))
        throw ArgumentError{"bad_pointer"_atom, args[1]};
    if (body.is_nil()) return "undefined"_atom;
    const Term document = read_json(context.heap(), Bytes(body).text());
    return or_undefined(follow_pointer(context.heap(), document, pointer));
}

std::size_t size_of_body(Context& /*context*/, Args args) {
    const Term body = body_in(args[0]);
    return body.is_value() ? natives::work::top_size(body) : 0;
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
    user.forget_session();
    user.close_connections(context.host());
    if (user.streams != nullptr) close_all_streams(LoadTest::of(context), context.host(), user);
    return "ok"_atom;
}

using enum NativeKind;
constexpr NativeBody named = with_argument_errors<with_own_method>;
constexpr WorkEstimate parsing = natives::work::times<size_of_body, 4>;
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
    {"http:batch(Requests) -> [{ok, Reply} | {error, Cause}]", effect,
     with_argument_errors<fetch_batch>,
     "Sends [several requests at once](load-protocols.md#requests-in-parallel), and returns their "
     "outcomes in the same order. Each is `{Step, Url}`, `{Step, Url, Options}` or `{Step, Method, "
     "Url, Options}`."},
    {"http:json(Body) -> Term | undefined", pure, with_argument_errors<json_whole>,
     "Parses JSON, or returns `undefined` if there is none. `Body` is a binary, a reply, or the "
     "outcome of a request.",
     parsing},
    {"http:json(Body, Pointer) -> Term | undefined", pure, with_argument_errors<json_part>,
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
     "Drops the calling user's cookies, default headers and connections, so that it comes back as "
     "a new "
     "visitor."},
});

}  // namespace

std::string method_in(Term term) {
    std::string method;
    append_text(method, term);
    if (term.is_atom()) method = in_upper_case(method);
    if (!is_token(method)) throw ArgumentError{"bad_method"_atom, term};
    return method;
}

void prepare_fetch(Context& context, User& user, Fetch& fetch, std::string_view method, Term url,
                   Term options) {
    LoadTest& test = LoadTest::of(context);
    Request& request = fetch.request;
    if (!request.method.empty()) request.clear();  // after one that was refused
    request.method = method;
    std::string copy;
    if (!bits::is_binary(url)) append_text(copy, url);
    const std::optional<Bytes> bytes =
        bits::is_binary(url) ? std::optional<Bytes>(std::in_place, url) : std::nullopt;
    std::string whole;
    if (!aim(test, context.host(), user, fetch,
             with_base(test.plan(), bytes ? bytes->text() : copy, whole)))
        throw ArgumentError{"bad_url"_atom, url};
    request.read_options(options);
    add_default_headers(test.plan(), user, fetch.connection.endpoint(), request);
    fetch.redirects_left = request.redirects.value_or(test.plan().redirects);
}

NativeGroup http_group() { return {"Load tests", http_natives}; }

}  // namespace joist::load
