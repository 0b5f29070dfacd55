#include "tools/load/natives/natives.hpp"

#include "tools/load/http/request.hpp"
#include "tools/load/http/secrets.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_name_bytes = 200;

const NativeRegistry& load_registry() {
    static const NativeRegistry registry({http_group(), session_group(), html_group(),
                                          stream_group(), script_group(), pacing_group()});
    return registry;
}

}  // namespace

const std::vector<const Native*>& all_natives() { return load_registry().built_in(); }

std::string name_in(Term term) {
    std::string name;
    append_text(name, term);
    if (name.empty() || name.size() > most_name_bytes || (!term.is_atom() && !is_utf8(name)))
        throw ArgumentError{"bad_name"_atom, term};
    // A script may name a step by its URL.
    return name.find('/') != name.npos ? url_without_secrets(name) : name;
}

}  // namespace joist::load
