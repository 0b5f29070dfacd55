// Measuring bitstrings, cutting them up and listing their bytes.
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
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
    {"erlang:bit_size(Bitstring) -> Integer", guard, bit_size,
     "Returns the number of bits in `Bitstring`."},
    {"erlang:byte_size(Bitstring) -> Integer", guard, byte_size,
     "Returns the number of bytes in `Bitstring`, rounded up."},
    {"erlang:binary_part(Binary, {Start, Length}) -> Part", guard, with_pair<part>,
     "Returns `Length` bytes from `Start`, counted from 0. A negative length counts backwards."},
    {"erlang:binary_part(Binary, Start, Length) -> Part", guard, part,
     "Returns `Length` bytes from `Start`, counted from 0. A negative length counts backwards."},
    {"erlang:split_binary(Binary, Position) -> {Before, After}", pure, split_binary,
     "Cuts `Binary` in two after `Position` bytes."},
    {"erlang:binary_to_list(Binary) -> Bytes", pure, binary_to_list, "Lists the bytes of `Binary`.",
     work::top_of<0>},
    {"erlang:binary_to_list(Binary, First, Last) -> Bytes", pure, binary_to_list_between,
     "Lists the bytes from position `First` to `Last`, counted from 1 and both included."},
    {"erlang:bitstring_to_list(Bitstring) -> List", pure, bitstring_to_list,
     "Lists the whole bytes of `Bitstring`, and then a bitstring of any bits that are left.",
     work::top_of<0>},
    {"binary:part(Binary, {Start, Length}) -> Part", pure, with_pair<part>,
     "Returns `Length` bytes from `Start`, counted from 0. A negative length counts backwards."},
    {"binary:part(Binary, Start, Length) -> Part", pure, part,
     "Returns `Length` bytes from `Start`, counted from 0. A negative length counts backwards."},
    {"binary:bin_to_list(Binary) -> Bytes", pure, binary_to_list, "Lists the bytes of `Binary`.",
     work::top_of<0>},
    {"binary:bin_to_list(Binary, {Start, Length}) -> Bytes", pure, with_pair<part_to_list>,
     "Lists `Length` bytes of `Binary` from `Start`, counted from 0."},
    {"binary:bin_to_list(Binary, Start, Length) -> Bytes", pure, part_to_list,
     "Lists `Length` bytes of `Binary` from `Start`, counted from 0."},
});

}  // namespace

NativeGroup groups::bitstrings() { return {"Binaries", bitstrings_natives}; }

}  // namespace joist::natives
