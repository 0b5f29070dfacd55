#include "vm/natives/binaries/iodata.hpp"

#include "vm/natives/binaries/deep_list.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bit_stream.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

enum class Leaves : std::uint8_t { binaries, bitstrings };

// The size in bits as a small integer, none() or too_large().
Term measure(Context& context, Term root, Leaves leaves) {
    std::size_t size = 0;
    DeepList walk(root);
    Term leaf = walk.next();
    for (; !leaf.is_nil(); leaf = walk.next()) {
        if (is_byte(leaf) && !walk.in_tail()) {
            size += 8;
        } else if (leaves == Leaves::binaries ? bits::is_binary(leaf) : leaf.is_bitstring()) {
            size += bits::view(leaf).size;
            if (size > Term::small_max / 2) return Term::too_large();
        } else {
            break;
        }
    }
    context.charge(walk.steps());
    if (leaf.is_nil()) return Term::from_size(size);
    return leaf.is_value() ? Term::none() : leaf;
}

Term flatten(Context& context, Term root, Leaves leaves) {
    const Term size = measure(context, root, leaves);
    if (!size.is_value()) return size;
    if (size.size_value() > max_bitstring_bits) return Term::too_large();
    context.charge(size.size_value() / 64);

    auto [result, writer] = bits::allocate(context.heap(), size.size_value());
    DeepList walk(root);
    for (Term leaf = walk.next(); !leaf.is_nil(); leaf = walk.next()) {
        if (leaf.is_small()) {
            writer.put(leaf.size_value(), 8);
        } else {
            writer.put(bits::view(leaf));
        }
    }
    return result;
}

Result iolist_size(Context& context, Args args) {
    const Term size = measure(context, args[0], Leaves::binaries);
    return context.checked(size.is_value() ? Term::from_size(size.size_value() / 8) : size);
}

Result iolist_to_binary(Context& context, Args args) {
    return context.checked(flatten_iodata(context, args[0]));
}

Result list_to_bitstring(Context& context, Args args) {
    if (!args[0].is_list()) return context.badarg();
    return context.checked(flatten(context, args[0], Leaves::bitstrings));
}

// Long binaries are passed on as they are; what lies between them is joined.
Result iolist_to_iovec(Context& context, Args args) {
    const Term size = measure(context, args[0], Leaves::binaries);
    if (!size.is_value()) return context.checked(size);
    if (size.size_value() > max_bitstring_bits) return context.checked(Term::too_large());

    ListBuilder vector(context.heap());
    std::string joined;
    const auto flush = [&] {
        if (!joined.empty()) vector.add(bits::from_bytes(context.heap(), joined));
        joined.clear();
    };
    DeepList walk(args[0]);
    for (Term leaf = walk.next(); !leaf.is_nil(); leaf = walk.next()) {
        if (leaf.is_small()) {
            joined += static_cast<char>(leaf.size_value());
        } else if (byte_count(leaf) <= bits::max_heap_bytes) {
            joined += Bytes(leaf).text();
        } else {
            flush();
            vector.add(leaf);
        }
    }
    flush();
    return vector.finish();
}

using enum NativeKind;

constexpr auto iodata_natives = std::to_array<Native>({
    {"erlang:iolist_size(IoData) -> Bytes", pure, iolist_size,
     "Counts the bytes in a binary, or in nested lists of bytes and binaries.", work::whole_of<0>},
    {"erlang:iolist_to_binary(IoData) -> Binary", pure, iolist_to_binary,
     "Joins nested lists of bytes and binaries into one binary. A binary is returned as it is.",
     work::whole_of<0>},
    {"erlang:iolist_to_iovec(IoData) -> Binaries", pure, iolist_to_iovec,
     "Flattens `IoData` into a list of binaries, without copying the long ones.",
     work::whole_of<0>},
    {"erlang:list_to_binary(IoList) -> Binary", pure, list_to_binary,
     "Joins nested lists of bytes and binaries into one binary.", work::whole_of<0>},
    {"erlang:list_to_bitstring(List) -> Bitstring", pure, list_to_bitstring,
     "Joins nested lists of bytes and bitstrings into one bitstring.", work::whole_of<0>},
});

}  // namespace

Term flatten_iodata(Context& context, Term iodata) {
    return bits::is_binary(iodata) ? iodata : flatten(context, iodata, Leaves::binaries);
}

Result list_to_binary(Context& context, Args args) {
    return args[0].is_list() ? iolist_to_binary(context, args) : context.badarg();
}

NativeGroup groups::iodata() { return {"Binaries", iodata_natives}; }

}  // namespace joist::natives
