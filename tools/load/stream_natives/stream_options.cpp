#include "tools/load/stream_natives/stream_options.hpp"

#include <algorithm>

#include "tools/text/base64.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

// Of a map, or of a list of pairs.
std::vector<map::Entry> entries_of(Term pairs) {
    if (pairs.is_map()) return map::sorted_entries(pairs);
    std::vector<map::Entry> entries;
    const bool is_list = each_of(pairs, [&entries](Term pair) {
        if (pair.is_tuple(2)) entries.push_back({pair[0], pair[1]});
        return pair.is_tuple(2);
    });
    if (!is_list) throw ArgumentError{"not_a_map"_atom, pairs};
    return entries;
}

bool read_time(Term value, std::optional<Duration>& time) {
    if (!value.is_size() || value == Term::small(0) ||
        std::chrono::milliseconds(value.small_value()) >
            std::chrono::duration_cast<std::chrono::milliseconds>(longest_duration))
        return false;
    time = std::chrono::milliseconds(value.small_value());
    return true;
}

bool read_flag(Term value, bool& flag) {
    flag = value == "true"_atom;
    return is_boolean(value);
}

}  // namespace

bool is_reserved_metadata(std::string_view key) {
    constexpr auto reserved = std::to_array<std::string_view>(
        {"connection", "content-length", "content-type", "grpc-encoding", "grpc-timeout",
         "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade"});
    return std::ranges::count(reserved, key) != 0;
}

StreamOptions::StreamOptions(Arena& arena, Term options, std::initializer_list<Term> own,
                             std::initializer_list<Term> for_request) {
    ListBuilder passed(arena);
    for (const auto& [key, value] : entries_of(options)) {
        if (std::ranges::count(for_request, key) != 0) {
            passed.add(arena.tuple({key, value}));
        } else if (std::ranges::count(own, key) == 0 || !read(arena, key, value)) {
            throw ArgumentError{"bad_option"_atom, key};
        }
    }
    request_options = passed.finish();
}

bool StreamOptions::read(Arena& arena, Term key, Term value) {
    if (key == "timeout"_atom) return read_time(value, timeout);
    if (key == "deadline"_atom) return read_time(value, deadline);
    if (key == "keep"_atom) return read_flag(value, keeps);
    if (key == "discard"_atom) return read_flag(value, discards);
    if (key == "may_end"_atom) return read_flag(value, may_end);
    if (key == "reflect"_atom) return read_flag(value, reflects);
    if (key == "protocols"_atom)
        return each_of(value, [this](Term name) { return add_subprotocol(name); });
    if (key == "expect"_atom) {
        expected.reset();
        return value.is_cons() ? each_of(value, [this](Term status) { return expect(status); })
                               : expect(value);
    }
    if (key == "fragment"_atom) {
        fragment_bytes = value.is_size() ? value.size_value() : 0;
        return fragment_bytes != 0;
    }
    if (key == "match"_atom) {
        match = value;
        if (value.is_fun()) return fun_arity(value) == 1;
        if (value.is_map() || bits::is_binary(value)) return true;
        std::string text;
        append_text(text, value);
        return (match = bits::from_bytes(arena, text)).is_value();
    }
    if (key == "method"_atom) method = value;
    if (key == "event"_atom) append_text(event.emplace(), value);
    if (key == "metadata"_atom) {
        for (const auto& [name, text] : entries_of(value)) add_metadata(name, text);
    }
    return true;
}

bool StreamOptions::add_subprotocol(Term name) {
    append_text(subprotocols.emplace_back(), name);
    // An integer here is a character of a string that was meant as the one name.
    return !name.is_integer() && is_token(subprotocols.back());
}

// A call that passes its deadline has timed out, which is never a success.
bool StreamOptions::expect(Term status) {
    for (int code = 0; status.is_atom() && std::cmp_less(code, grpc_causes.size()); ++code) {
        if (grpc_status_name(code) != atom_text(status)) continue;
        expected.set(static_cast<std::size_t>(code));
        return code != grpc_status::deadline_exceeded;
    }
    return false;
}

void StreamOptions::add_metadata(Term key, Term value) {
    std::string name;
    std::string text;
    append_text(name, key);
    name = in_lower_case(name);
    if (value != "nil"_atom) append_text(text, value);
    if (name.empty() || is_reserved_metadata(name) ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.-") != name.npos)
        throw ArgumentError{"bad_header_name"_atom, key};
    if (name.ends_with("-bin")) text = encode_base64(text);
    if (text.starts_with(' ') || text.ends_with(' ') ||
        !std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; }))
        throw ArgumentError{"bad_header_value"_atom, value};
    metadata.append(name).append(": ").append(text) += '\n';
}

}  // namespace joist::load
