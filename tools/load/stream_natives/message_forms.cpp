// Messages as terms and as bytes, and the patterns that pick one out.
#include <algorithm>

#include "tools/load/grpc/message_terms.hpp"
#include "tools/load/http/json_terms.hpp"
#include "tools/load/stream_natives/bodies.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/characters.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_printed_bytes = 4096;

FrameType append_payload(std::string& payload, Term message) {
    if (message.is_tuple(2) && message[0] == "binary"_atom) {
        if (!append_iodata(payload, message[1])) throw ArgumentError{"not_iodata"_atom, message[1]};
        return FrameType::binary;
    }
    if (message.is_tuple(2) && message[0] == "json"_atom) {
        if (const Term culprit = append_json(payload, message[1]); culprit.is_value())
            throw ArgumentError{"not_json"_atom, culprit};
        return FrameType::text;
    }
    append_text(payload, message);
    if (!is_utf8(payload)) throw ArgumentError{"not_text"_atom, message};
    return FrameType::text;
}

// An atom and a binary of the same text count as equal, since JSON has no atoms.
bool is_alike(Term wanted, Term found) {
    const auto text = [](Term term) {
        if (term == "nil"_atom) term = "null"_atom;
        return term.is_atom() ? std::string(atom_text(term)) : text_of_binary(term);
    };
    return wanted.is_atom() || found.is_atom() ? text(wanted) == text(found) : same(wanted, found);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the message, which has its limit
bool has_all_of(Term pattern, Term found) {
    if (!pattern.is_map()) return is_alike(pattern, found);
    if (!found.is_map()) return false;
    const std::vector<map::Entry> entries = map::entries(found);
    for (const map::Entry& wanted : map::entries(pattern)) {
        const auto entry = std::ranges::find_if(
            entries, [&wanted](const map::Entry& own) { return is_alike(wanted.key, own.key); });
        if (entry == entries.end() || !has_all_of(wanted.value, entry->value)) return false;
    }
    return true;
}

}  // namespace

std::string bytes_to_send(const StreamCaller& caller, const OpenStream& open, Term message) {
    std::string bytes;
    if (open.protocol == Protocol::grpc) {
        append_request(bytes, *open.method, message, caller.context.heap(), caller.context.atoms());
        return bytes;
    }
    std::string payload;
    FrameType opcode = append_payload(payload, message);
    std::string_view rest = payload;
    for (; open.fragment_bytes != 0 && rest.size() > open.fragment_bytes;
         opcode = FrameType::more) {
        append_frame(bytes, opcode, rest.substr(0, open.fragment_bytes), false);
        rest.remove_prefix(open.fragment_bytes);
    }
    append_frame(bytes, opcode, rest);
    return bytes;
}

Term message_term(const StreamCaller& caller, const OpenStream& open,
                  const StreamMessage& message) {
    Arena& heap = caller.context.heap();
    caller.context.charge(message.data.size() / sizeof(Term));
    if (open.protocol == Protocol::grpc)
        return read_reply(*open.method, message.data, heap, caller.context.atoms());
    const Term data = bits::from_bytes(heap, message.data);
    if (!data.is_value()) return Term::none();
    if (open.protocol == Protocol::websocket)
        return message.is_binary ? heap.tuple({"binary"_atom, data}) : data;
    return map::from_entries(
        heap, std::array<map::Entry, 3>{{{"data"_atom, data},
                                         {"event"_atom, bits::from_bytes(heap, message.event)},
                                         {"id"_atom, bits::from_bytes(heap, message.id)}}});
}

bool matches_pattern(Arena& heap, Term pattern, const OpenStream& open,
                     const StreamMessage& message, Term term) {
    if (!pattern.is_map()) return message.data.find(Bytes(pattern).text()) != std::string::npos;
    const Term document = open.protocol == Protocol::grpc ? term : read_json(heap, message.data);
    return document.is_value() && has_all_of(pattern, document);
}

void show_sent(const StreamCaller& caller, Term message) {
    if (!caller.is_debugging()) return;
    std::string text;
    const bool is_json = message.is_tuple(2) && message[0] == "json"_atom;
    if (is_json || bits::is_binary(message)) append_payload(text, message);
    caller.show("> ", text.empty() ? to_string(message, most_printed_bytes) : text);
}

void show_received(const StreamCaller& caller, const OpenStream& open, const StreamMessage& message,
                   Term term) {
    if (!caller.is_debugging()) return;
    if (open.protocol == Protocol::event_stream) caller.show("< ", "event: " + message.event);
    const bool is_text = open.protocol != Protocol::grpc && !message.is_binary;
    caller.show("< ", is_text ? message.data : to_string(term, most_printed_bytes));
}

}  // namespace joist::load
