#include "tools/load/natives/natives.hpp"

#include <algorithm>
#include <tuple>

#include "tools/load/http/request.hpp"
#include "tools/load/http/secrets.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_name_bytes = 200;

auto key(const Native* native) {
    return std::tuple(native->module, native->name, std::size_t{native->arity});
}

}  // namespace

const std::vector<const Native*>& all_natives() {
    static const std::vector<const Native*> all = [] {
        std::vector<const Native*> found;
        for (const natives::Table table : {http_table(), script_table(), pace_table()}) {
            for (const Native& native : table) found.push_back(&native);
        }
        std::ranges::sort(found, {}, key);
        return found;
    }();
    return all;
}

std::string name_in(Term term) {
    std::string name;
    append_text(name, term);
    if (name.empty() || name.size() > most_name_bytes || (!term.is_atom() && !is_utf8(name)))
        throw Refusal{"bad_name"_atom, term};
    // A script may name a step by its URL.
    return name.find('/') != name.npos ? url_without_secrets(name) : name;
}

}  // namespace joist::load
