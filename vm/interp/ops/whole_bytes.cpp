// Building a binary as the linker has planned it. Any value that is out of the ordinary leaves the
// work to the general form of `bits`.
#include <utf8.h>

#include "vm/interp/ops/bitstrings.hpp"
#include "vm/term/limits.hpp"
#include "vm/term/segment_encoding.hpp"

namespace joist {
namespace {

using Piece = ops::WholeBytes::Piece;

// Past this, the work is worth charging for.
constexpr std::size_t most_bytes = 4096;
constexpr std::size_t unusual = most_bytes + 1;

bool is_aligned(Term value) {
    if (!value.is_bitstring()) return false;
    return (value.kind() == Box::heap_bits ? value[0].bits()
                                           : value[1].size_value() | value[2].size_value()) %
               8 ==
           0;
}

std::size_t bytes_of(const Piece& piece, Term value) {
    if (piece.kind <= Piece::Kind::little_integer)
        return value.is_small() ? piece.bytes_filled : unusual;
    if (piece.kind == Piece::Kind::binary)
        return is_aligned(value) ? bits::size_of(value) / 8 : unusual;
    if (piece.kind == Piece::Kind::flonum) return value.is_float() ? sizeof(double) : unusual;
    const std::size_t code = value.size_value();
    if (!value.is_small() || !bits::is_code_point(code)) return unusual;
    return 1 + (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
}

void write(std::span<const Piece> pieces, auto read, std::uint8_t* to) {
    std::uint64_t word = 0;
    for (const Piece& piece : pieces) {
        const Term value = read(piece);
        const auto number = static_cast<std::uint64_t>(value.small_value());
        if (piece.kind == Piece::Kind::integer) {
            word |= number << piece.spare_bits >> piece.bits_before;
        } else if (piece.kind == Piece::Kind::binary) {
            const bits::View source = bits::view(value);
            to = std::copy_n(source.data + source.offset / 8, source.size / 8, to);
        } else if (piece.kind == Piece::Kind::utf8) {
            to = utf8::unchecked::append(static_cast<char32_t>(number), to);
        } else {
            word = piece.kind == Piece::Kind::flonum ? value[0].bits() : __builtin_bswap64(number);
        }
        if (piece.bytes_filled == 0) continue;
        bits::store_bytes(to, piece.bytes_filled, std::exchange(word, 0));
        to += piece.bytes_filled;
    }
}

// It takes a copy, so that the usual case need not keep its Execution in memory.
const Word* build_unusual(Execution e) { return general::build_bits(e); }

const Word* build_bytes(const Execution& e) {
    const auto& op = *at_offset<ops::WholeBytes>(e.ip() + 1, 0);
    const auto read = [x = e.registers().x.data(), fp = e.registers().fp,
                       ip = e.ip()](const Piece& piece) { return piece.value.read(x, fp, ip); };
    std::span pieces(tail_of<Piece>(op), op.count);
    const Term first = read(pieces[0]);
    const bool appends = pieces[0].kind == Piece::Kind::binary;
    if (appends) pieces = pieces.subspan(1);
    std::size_t added = 0;
    for (const Piece& piece : pieces) added += bytes_of(piece, read(piece));
    if (added == 0 || added > most_bytes || (appends && !is_aligned(first)))
        return build_unusual(e);
    const std::size_t size = 8 * added + (appends ? bits::size_of(first) : 0);
    if (size > max_bitstring_bits) return build_unusual(e);

    const bits::Blank blank =
        appends ? bits::extend(e.heap(), first, size) : bits::allocate(e.heap(), size);
    write(pieces, read, blank.writer.next_byte());
    if (size > 8 * most_bytes) general::charge_for_building(e, blank.bitstring, first);
    return e.give(blank.bitstring);
}

}  // namespace

[[gnu::flatten]] const Word* general::whole_bytes(Machine& machine, const Word* ip) {
    return run_restartable<build_bytes>(machine, ip);
}

}  // namespace joist
