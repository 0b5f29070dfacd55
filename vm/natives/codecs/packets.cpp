// Taking a packet off the front of a binary.
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/packet/http.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

constexpr std::size_t brief_line_bytes = 32 * long_work;

bool read_limit(Term option, packet::Type type, packet::Limits& limits) {
    if (!option.is_tuple(2) || !option[1].is_size() || option[1].size_value() > UINT32_MAX)
        return false;
    if (option[0] == "packet_size"_atom) {
        limits.packet_size = option[1].size_value();
    } else if (option[0] == "line_length"_atom) {
        limits.line_length = option[1].size_value();
    } else {
        limits.delimiter = static_cast<char>(option[1].size_value());
        return option[0] == "line_delimiter"_atom && type == packet::Type::line &&
               is_byte(option[1]);
    }
    return true;
}

Result decode_packet(Context& context, Args args) {
    const std::optional<packet::Type> type = packet::type_named(args[0]);
    if (!type) return context.badarg("badopt"_atom);
    packet::Limits limits;
    if (!bits::is_binary(args[1]) ||
        !each_of(args[2], [&](Term option) { return read_limit(option, *type, limits); })) {
        return context.badarg();
    }
    Arena& heap = context.heap();
    const Bytes bytes(args[1]);
    const bool has_lines = *type == packet::Type::line || *type >= packet::Type::http;
    if (has_lines && bytes.size() > brief_line_bytes &&
        packet::measure(*type, bytes.text().substr(0, brief_line_bytes), limits).status ==
            packet::Frame::Status::partial)
        effort::announce();
    const packet::Frame frame = packet::measure(*type, bytes.text(), limits);
    if (frame.status == packet::Frame::Status::invalid)
        return heap.tuple({"error"_atom, "invalid"_atom});
    if (frame.status == packet::Frame::Status::partial) {
        return heap.tuple(
            {"more"_atom, frame.size != 0 ? Term::from_size(frame.size) : "undefined"_atom});
    }
    context.charge(frame.size / sizeof(Term));
    const Term body =
        *type >= packet::Type::http
            ? packet::read_http(heap, *type, bytes.text().substr(0, frame.size))
            : sub_binary(heap, args[1], {frame.header, frame.size - frame.header - frame.padding});
    return heap.tuple(
        {"ok"_atom, body, sub_binary(heap, args[1], {frame.size, bytes.size() - frame.size})});
}

constexpr auto packets_natives = std::to_array<Native>({
    {"erlang:decode_packet(Type, Binary, Options) -> {ok, Packet, Rest} | {more, Size} | {error, "
     "invalid}",
     NativeKind::pure, decode_packet,
     "Takes one packet of a type such as `4`, `line` or `http_bin` off the front of `Binary`. The "
     "options are `packet_size`, `line_length` and `line_delimiter`."},
});

}  // namespace

NativeGroup groups::packets() { return {"External formats", packets_natives}; }

}  // namespace joist::natives
