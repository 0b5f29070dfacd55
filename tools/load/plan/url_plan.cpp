// A test of one URL, without a script.
#include <fmt/format.h>

#include "tools/load/http/request.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/load/plan/planner.hpp"
#include "tools/load/plan/stream_plan.hpp"
#include "tools/load/streams/stream_urls.hpp"
#include "tools/text/printable.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

Term header_pair(Arena& arena, std::string_view line) {
    const auto [name, value] = parse_header(line);
    return arena.tuple({bits::from_bytes(arena, name), bits::from_bytes(arena, value)});
}

}  // namespace

void plan_url(LoadPlan& plan, const Flags& flags, const std::string& url, const Function& fetch) {
    Planner planner(plan, flags);
    Arena& arena = plan.literals.arena();
    planner.attempt("joist: error", [&] {
        plan.url = parse_stream_url(url, "ws");
        if (has_scheme(url, "grpc"))
            throw std::runtime_error("gRPC is tested by a script, with `grpc:call`");
        if (!plan.url) {
            // A password with a slash in it cannot be told from a path, and so could not be hidden.
            if (url.find('@') != url.npos)
                throw std::runtime_error("the URL is not valid; percent-encode any password in it");
            throw std::runtime_error(
                fmt::format("`{}` is not a URL such as http://127.0.0.1:8080/path",
                            printable(url_without_secrets(url))));
        }
        if (!flags.scenarios.empty() || flags.setup || !flags.params.empty() ||
            !flags.feeders.empty())
            throw std::runtime_error("-e, --scenario, --setup and --feeder are for a script");
        if (flags.base || flags.user_setup || flags.teardown || !flags.assets.empty() ||
            !flags.protos.empty())
            throw std::runtime_error(
                "--base, --user-setup, --teardown, --asset and --proto are for a script");
    });
    ListBuilder headers(arena);
    for (const std::string& line : header_lines(planner, flags, plan.url))
        planner.with_flag("-H", [&] { headers.add(header_pair(arena, line)); });
    std::optional<std::string> body = flags.body;
    if (flags.body_file)
        planner.with_flag("--body-file", [&] { body = plan.read_file(*flags.body_file); });
    const std::string method = flags.method.value_or(body ? "POST" : "GET");
    planner.with_flag("--method", [&method] {
        if (!is_token(method))
            throw std::runtime_error(fmt::format("`{}` is not a method", printable(method)));
    });
    planner.add_workload({{"request", plan.literals.seal(make_closure(arena, fetch, {}))}}, {},
                         "joist: error");
    if (has_scheme(url, "ws")) {
        const Term request = plan_websocket(planner, plan, flags, headers.finish(), body);
        plan.setup = plan.literals.seal(arena.tuple({"value"_atom, request}));
        planner.set_names({.steps = {.known = {"connect", "request"}}});
        return planner.finish();
    }
    planner.set_names({.steps = {.known = {"request"}}});
    planner.finish();

    std::vector<map::Entry> options{{"headers"_atom, headers.finish()},
                                    {"discard"_atom, make_boolean(!flags.is_debugging)}};
    if (body) options.push_back({"body"_atom, bits::from_bytes(arena, *body)});
    const Term request =
        arena.tuple({bits::from_bytes(arena, method),
                     bits::from_bytes(arena, plan.url->endpoint.url() + plan.url->target),
                     map::from_entries(arena, options)});
    plan.setup = plan.literals.seal(arena.tuple({"value"_atom, request}));
}

}  // namespace joist::load
