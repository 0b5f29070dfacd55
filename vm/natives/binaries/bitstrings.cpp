// Measuring bitstrings, cutting them up and listing their bytes.
#include "vm/native_api/context.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/term/bytes.hpp"

namespace joist::natives {
namespace {

Result bit_size(Context& context, Args args) {
    if (!args[0].is_bitstring()) return context.badarg();
    return Term::from_size(bits::view(args[0]).size);
}

Result byte_size(Context& context, Args args) {
    if (!args[0].is_bitstring()) return context.badarg();
    return Term::from_size((bits::view(args[0]).size + 7) / 8);
}

Result part(Context& context, Args args) {
    const auto range = byte_range(args[0], args[1], args[2]);
    if (!range) return context.badarg();
    return sub_binary(context.heap(), args[0], *range);
}

// Calls a native of a binary, a start and a length with the last two taken from a pair.
template <NativeBody body>
Result with_pair(Context& context, Args args) {
    if (!args[1].is_tuple(2)) return context.badarg();
    const std::array spread = {args[0], args[1][0], args[1][1]};
    return body(context, spread.data());
}

Result split_binary(Context& context, Args args) {
    if (!args[0].is_bitstring() || !args[1].is_size() ||
        args[1].size_value() > byte_count(args[0])) {
        return context.badarg();
    }
    Arena& heap = context.heap();
    const std::size_t cut = 8 * args[1].size_value();
    return heap.tuple({bits::part(heap, args[0], 0, cut),
                       bits::part(heap, args[0], cut, bits::view(args[0]).size - cut)});
}

Term list_bytes(Context& context, Term bitstring, ByteRange range, Term tail = Term::nil()) {
    context.charge(range.count);
    return byte_list(context.heap(), Bytes(bitstring, range.first, range.count).text(), tail);
}

Result bitstring_to_list(Context& context, Args args) {
    if (!args[0].is_bitstring()) return context.badarg();
    Arena& heap = context.heap();
    const std::size_t count = byte_count(args[0]);
    const std::size_t odd_bits = bits::view(args[0]).size % 8;
    const Term tail =
        odd_bits == 0 ? Term::nil() : heap.list({bits::part(heap, args[0], 8 * count, odd_bits)});
    return list_bytes(context, args[0], {0, count}, tail);
}

Result binary_to_list(Context& context, Args args) {
    return bits::is_binary(args[0]) ? bitstring_to_list(context, args) : context.badarg();
}

Result binary_to_list_between(Context& context, Args args) {
    if (!bits::is_binary(args[0]) || !args[1].is_size() || !args[2].is_size())
        return context.badarg();
    const std::size_t first = args[1].size_value();
    const std::size_t last = args[2].size_value();
    if (first < 1 || first > last || last > byte_count(args[0])) return context.badarg();
    return list_bytes(context, args[0], {first - 1, last - first + 1});
}

Result part_to_list(Context& context, Args args) {
    const auto range = byte_range(args[0], args[1], args[2]);
    if (!range) return context.badarg();
    return list_bytes(context, args[0], *range);
}

using enum NativeKind;

constexpr auto bitstrings_natives = std::to_array<Native>({
    {"erlang", "bit_size", 1, guard, bit_size, "The number of bits in a bitstring."},
    {"erlang", "byte_size", 1, guard, byte_size, "The number of bytes that a bitstring needs."},
    {"erlang", "binary_part", 2, guard, with_pair<part>,
     "The bytes of a binary at `{Start, Length}`."},
    {"erlang", "binary_part", 3, guard, part,
     "The bytes of a binary at a start, counted from 0, and a length, which may be negative."},
    {"erlang", "split_binary", 2, pure, split_binary, "Cuts a binary in two after so many bytes."},
    {"erlang", "binary_to_list", 1, pure, binary_to_list, "The bytes of a binary, as a list.",
     work::top_of<0>},
    {"erlang", "binary_to_list", 3, pure, binary_to_list_between,
     "Lists the bytes between two positions, counted from 1 and both included."},
    {"erlang", "bitstring_to_list", 1, pure, bitstring_to_list,
     "Lists the bytes of a bitstring, and then any bits left over.", work::top_of<0>},
    {"binary", "part", 2, pure, with_pair<part>, "Another name for `binary_part/2`."},
    {"binary", "part", 3, pure, part, "Another name for `binary_part/3`."},
    {"binary", "bin_to_list", 1, pure, binary_to_list, "Another name for `binary_to_list/1`.",
     work::top_of<0>},
    {"binary", "bin_to_list", 2, pure, with_pair<part_to_list>,
     "Lists the bytes of a binary at `{Start, Length}`."},
    {"binary", "bin_to_list", 3, pure, part_to_list,
     "Lists the bytes of a binary at a start and a length."},
});

}  // namespace

Table bitstrings_table() { return bitstrings_natives; }

}  // namespace joist::natives
