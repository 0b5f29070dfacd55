// The module `binary`, except for searching (binary_search.cpp) and parts (bitstrings.cpp).
#include <cstring>

#include "vm/native_api/default_argument.hpp"
#include "vm/natives/binaries/iodata.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/integer.hpp"

namespace joist::natives {
namespace {

Result byte_at(Context& context, Term binary, std::size_t index) {
    if (!bits::is_binary(binary) || index >= byte_count(binary)) return context.badarg();
    return Term::small(*Bytes(binary, index, 1).data());
}

Result at(Context& context, Args args) {
    return args[1].is_size() ? byte_at(context, args[0], args[1].size_value()) : context.badarg();
}

Result first(Context& context, Args args) { return byte_at(context, args[0], 0); }

Result last(Context& context, Args args) {
    if (!args[0].is_bitstring()) return context.badarg();
    return byte_at(context, args[0], byte_count(args[0]) - 1);
}

Result repeat(Context& context, Args args) {
    if (!bits::is_binary(args[0]) || !args[1].is_size()) return context.badarg();
    const Bytes unit(args[0]);
    const std::size_t times = args[1].size_value();
    if (unit.size() != 0 && times > max_bitstring_bits / 8 / unit.size()) {
        return context.checked(Term::too_large());
    }
    const std::size_t size = unit.size() * times;
    context.charge(size / sizeof(Term));
    const BlankBinary result = blank_binary(context.heap(), size);
    if (size != 0) std::memcpy(result.data, unit.data(), unit.size());
    for (std::size_t done = unit.size(); done < size; done *= 2) {
        std::memcpy(result.data + done, result.data, std::min(done, size - done));
    }
    return result.term;
}

bool is_endianness(Term term) { return term == "big"_atom || term == "little"_atom; }

Result encode_unsigned(Context& context, Args args) {
    if (!args[0].is_integer() || integer::is_negative(args[0]) || !is_endianness(args[1])) {
        return context.badarg();
    }
    std::vector<std::uint8_t> bytes = integer::magnitude(args[0]);
    if (bytes.empty()) bytes.push_back(0);
    if (args[1] == "big"_atom) std::ranges::reverse(bytes);
    context.charge(bytes.size());
    return bits::from_view(context.heap(), {bytes.data(), 0, 8 * bytes.size()});
}

Result decode_unsigned(Context& context, Args args) {
    if (!bits::is_binary(args[0]) || !is_endianness(args[1])) return context.badarg();
    const Bytes source(args[0]);
    std::vector<std::uint8_t> bytes(source.data(), source.data() + source.size());
    if (args[1] == "big"_atom) std::ranges::reverse(bytes);
    context.charge(bytes.size());
    return context.checked(integer::from_magnitude(context.heap(), bytes, false));
}

std::size_t common_prefix(std::string_view a, std::string_view b) {
    return static_cast<std::size_t>(std::ranges::mismatch(a, b).in1 - a.begin());
}

std::size_t common_suffix(std::string_view a, std::string_view b) {
    const auto differing = std::mismatch(a.rbegin(), a.rend(), b.rbegin(), b.rend()).first;
    return static_cast<std::size_t>(differing - a.rbegin());
}

template <std::size_t (*common)(std::string_view, std::string_view)>
Result longest_common(Context& context, Args args) {
    if (!args[0].is_cons() || !bits::is_binary(args[0].head())) return context.badarg();
    const Bytes model(args[0].head());
    std::size_t longest = model.size();
    Term rest = args[0].tail();
    for (; rest.is_cons() && bits::is_binary(rest.head()); rest = rest.tail()) {
        const std::size_t shared = common(model.text(), Bytes(rest.head()).text());
        context.charge(Context::steps_per_reduction + shared);
        longest = std::min(longest, shared);
    }
    return rest.is_nil() ? Term::from_size(longest) : context.badarg();
}

Result referenced_byte_size(Context& context, Args args) {
    if (!bits::is_binary(args[0])) return context.badarg();
    const Term base = bits::base_of(args[0]);
    if (base.is(Box::heap_bits)) return Term::from_size(byte_count(base));
    return Term::from_size(SharedHandle::of(base)->bytes->capacity);
}

std::size_t copy_work(Context& context, Args args) {
    return std::min(work::top_size(args[0]), 8 * long_work) *
           std::min(work::count_in<1>(context, args), 8 * long_work) / 8;
}

using enum NativeKind;

constexpr auto binary_natives = std::to_array<Native>({
    {"binary:at(Binary, Position) -> Byte", pure, at,
     "Returns the byte at `Position`, counted from 0."},
    {"binary:first(Binary) -> Byte", pure, first,
     "Returns the first byte of a binary that is not empty."},
    {"binary:last(Binary) -> Byte", pure, last,
     "Returns the last byte of a binary that is not empty."},
    {"binary:copy(Binary) -> Copy", pure, with_default<repeat, Term::small(1)>,
     "Copies `Binary`, so that the copy keeps no larger binary alive.",
     work::over<work::top_of<0>, 8>},
    {"binary:copy(Binary, Times) -> Repeated", pure, repeat, "Joins `Times` copies of `Binary`.",
     copy_work},
    {"binary:encode_unsigned(Integer) -> Binary", pure, with_default<encode_unsigned, "big"_atom>,
     "Writes a non-negative integer in the fewest bytes, most significant first.", work::top_of<0>},
    {"binary:encode_unsigned(Integer, Endianness) -> Binary", pure, encode_unsigned,
     "Writes a non-negative integer in the fewest bytes, in `big` or `little` byte order.",
     work::top_of<0>},
    {"binary:decode_unsigned(Binary) -> Integer", pure, with_default<decode_unsigned, "big"_atom>,
     "Reads all of `Binary` as one unsigned integer, most significant byte first.",
     work::top_of<0>},
    {"binary:decode_unsigned(Binary, Endianness) -> Integer", pure, decode_unsigned,
     "Reads all of `Binary` as one unsigned integer, in `big` or `little` byte order.",
     work::top_of<0>},
    {"binary:longest_common_prefix(Binaries) -> Length", pure, longest_common<common_prefix>,
     "Counts the bytes at the start that all the binaries of a list have in common.",
     work::whole_of<0>},
    {"binary:longest_common_suffix(Binaries) -> Length", pure, longest_common<common_suffix>,
     "Counts the bytes at the end that all the binaries of a list have in common.",
     work::whole_of<0>},
    {"binary:list_to_bin(IoList) -> Binary", pure, list_to_binary,
     "Joins nested lists of bytes and binaries into one binary.", work::whole_of<0>},
    {"binary:referenced_byte_size(Binary) -> Bytes", effect, referenced_byte_size,
     "Returns how many bytes `Binary` keeps alive: more than its size, if it is part of another."},
});

}  // namespace

NativeGroup groups::binary() { return {"Binaries", binary_natives}; }

}  // namespace joist::natives
