// The functions of `http` with which a script changes its user's cookies and default headers.
#include <array>

#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/defaults.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/run/load_test.hpp"

namespace joist::load {
namespace {

User& session_user(Context& context) { return LoadTest::of(context).user(context); }

std::string whole_text(Term term) {
    std::string text;
    append_text(text, term);
    return text;
}

Result set_header(Context& context, Args args) {
    const std::string name = whole_text(args[0]);
    const std::string value = args[1] == "nil"_atom ? "" : whole_text(args[1]);
    if (!is_header_name(name)) throw ArgumentError{"bad_header_name"_atom, args[0]};
    if (!is_header_value(value)) throw ArgumentError{"bad_header_value"_atom, args[1]};
    if (!session_user(context).headers.set(name, value)) return context.error("system_limit"_atom);
    return "ok"_atom;
}

Result clear_header(Context& context, Args args) {
    session_user(context).headers.clear(whole_text(args[0]));
    return "ok"_atom;
}

Result set_cookie(Context& context, Args args) {
    LoadTest& test = LoadTest::of(context);
    std::string buffer;
    const std::string written = whole_text(args[0]);
    const std::optional<Url> url = Url::parse(with_base(test.plan(), written, buffer));
    if (!url) throw ArgumentError{"bad_url"_atom, args[0]};
    const std::string name = whole_text(args[1]);
    const std::string value = whole_text(args[2]);
    if (name.empty() || !is_header_value(name) || name.find_first_of("=; \t") != name.npos)
        throw ArgumentError{"bad_cookie_name"_atom, args[1]};
    if (!is_header_value(value) || value.find(';') != value.npos ||
        name.size() + value.size() >= CookieJar::most_cookie_bytes)
        throw ArgumentError{"bad_cookie_value"_atom, args[2]};
    // The jar knows a server by the Host header of the requests to it.
    User& user = test.user(context);
    Request usual;
    add_default_headers(test.plan(), user, url->endpoint, usual);
    user.cookies.set(
        name, value,
        usual.has_host ? CookieJar::named_by(url->endpoint, usual.host) : url->endpoint,
        url->target);
    return "ok"_atom;
}

Result clear_cookie(Context& context, Args args) {
    session_user(context).cookies.clear(whole_text(args[0]));
    return "ok"_atom;
}

Result clear_cookies(Context& context, Args /*args*/) {
    session_user(context).cookies = {};
    return "ok"_atom;
}

using enum NativeKind;
constexpr auto session_natives = std::to_array<Native>({
    {"http:set_header(Name, Value) -> ok", effect, with_argument_errors<set_header>,
     "Gives the calling user a [default header](load-scripts.md#sessions) for its later requests."},
    {"http:clear_header(Name) -> ok", effect, with_argument_errors<clear_header>,
     "Drops a default header that the calling user has set."},
    {"http:set_cookie(Url, Name, Value) -> ok", effect, with_argument_errors<set_cookie>,
     "Gives the calling user a cookie for the host of `Url`, and for its path and those below."},
    {"http:clear_cookie(Name) -> ok", effect, with_argument_errors<clear_cookie>,
     "Drops the calling user's cookies of that name."},
    {"http:clear_cookies() -> ok", effect, clear_cookies,
     "Drops all the calling user's cookies, and keeps its connections."},
});

}  // namespace

NativeGroup session_group() { return {"Load tests", session_natives}; }

}  // namespace joist::load
