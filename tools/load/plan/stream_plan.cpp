#include "tools/load/plan/stream_plan.hpp"

#include <algorithm>

#include "tools/load/streams/stream_urls.hpp"
#include "tools/load/streams/websocket_frames.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {

Term plan_websocket(Planner& planner, LoadPlan& plan, const Flags& flags, Term headers,
                    const std::optional<std::string>& body) {
    planner.attempt("joist: error", [&] {
        if (!body)
            throw std::runtime_error("a WebSocket needs a message to send; give it with --body");
        if (flags.method || flags.redirects || !flags.expected.empty())
            throw std::runtime_error("-X, --expect and --redirects are not for a WebSocket");
        if (plan.network.http == Offer::http2)
            throw std::runtime_error("a WebSocket opens in HTTP/1.1; leave out --http");
        if (const std::optional<std::string> problem = load_wslay())
            throw std::runtime_error("WebSocket needs the library wslay: " + *problem);
    });
    for (Term rest = headers; rest.is_cons(); rest = rest.tail()) {
        planner.with_flag("-H", [name = text_of_binary(rest.head()[0]).value_or("")] {
            if (is_handshake_header(in_lower_case(name)))
                throw std::runtime_error(name + " is set by the handshake; leave it out");
        });
    }
    if (!plan.url || !body) return Term::nil();
    Arena& arena = plan.literals.arena();
    const Term message = bits::from_bytes(arena, *body);
    return arena.tuple({"websocket"_atom,
                        bits::from_bytes(arena, plan.url->endpoint.url() + plan.url->target),
                        arena.list({arena.tuple({"headers"_atom, headers}),
                                    arena.tuple({"keep"_atom, "true"_atom})}),
                        is_utf8(*body) ? message : arena.tuple({"binary"_atom, message})});
}

void plan_protos(Planner& planner, LoadPlan& plan, const std::vector<ProtoSource>& sources) {
    std::vector<std::filesystem::path> folders;
    for (const ProtoSource& source : sources) {
        std::error_code ignored;
        if (std::filesystem::is_directory(source.path, ignored)) folders.push_back(source.path);
    }
    for (const ProtoSource& source : sources) {
        planner.attempt(source.place, [&] {
            if (folders.size() == sources.size())
                throw std::runtime_error("a folder is only searched for imports; name a file too");
            if (std::ranges::count(folders, source.path) != 0) return;
            try {
                plan.schemas->read(source.path, plan.folder, folders);
            } catch (const ProtoErrors& errors) {
                throw PlanErrors(errors.what());
            }
        });
    }
    for (const std::filesystem::path& file : plan.schemas->files()) plan.add_file(file);
}

}  // namespace joist::load
