#include "vm/interp/ops/bitstrings.hpp"

#include "vm/interp/select/kinds.hpp"
#include "vm/term/segment_encoding.hpp"

namespace joist::select {
namespace {

using Piece = ops::WholeBytes::Piece;

// Sizes are kept as the words of small integers, in 32 bits.
constexpr std::size_t most_constant_bits = std::size_t{1} << 29;

std::uint32_t word_of(std::size_t size) {
    return static_cast<std::uint32_t>(Term::from_size(size).bits());
}

std::uint64_t low_bits(std::size_t count) { return (std::uint64_t{1} << count) - 1; }

// SIZE_MAX unless it is a constant of a usual size.
std::size_t constant_bits(const isa::Operand& size, Segment segment) {
    if (!fits_i(size) || size.term().size_value() > most_constant_bits) return SIZE_MAX;
    const std::size_t count = size.term().size_value() * segment.unit;
    return count <= most_constant_bits ? count : SIZE_MAX;
}

// For an instruction with a destination, and then a cursor.
void with_both(const LinkedInstruction& in, auto use) {
    with_register(in[0], [&](auto d) { with_register(in[1], [&](auto a) { use(d, a); }); });
}

template <bool IsUtf8>
void read_byte(Emitter& out, const LinkedInstruction& in) {
    with_both(in, [&]<class D, class A>(D d, A a) {
        out.emit(ops::ReadByte<IsUtf8, D, A>{out.site(in), out.label(in[4]), d, a});
    });
}

// Empty if the segment is not one of those that WholeBytes takes, after `pending` bits of integers.
std::optional<Piece> piece_of(const isa::Operand& size, Segment segment, std::size_t& pending) {
    const std::size_t count = constant_bits(size, segment);
    const bool is_little = bits::is_little(segment);
    if (segment.type == SegmentType::integer && !is_little) {
        if (count > bits::word_bits - pending) return std::nullopt;
        const std::size_t before = std::exchange(pending, pending + count);
        const std::size_t filled = pending % 8 == 0 ? std::exchange(pending, 0) / 8 : 0;
        return Piece{{},
                     Piece::Kind::integer,
                     static_cast<std::uint8_t>(bits::word_bits - count),
                     static_cast<std::uint8_t>(before),
                     static_cast<std::uint8_t>(filled)};
    }
    if (pending != 0) return std::nullopt;
    const auto whole = [](Piece::Kind kind, std::size_t bytes) {
        return Piece{{}, kind, 0, 0, static_cast<std::uint8_t>(bytes)};
    };
    if (segment.type == SegmentType::integer && count <= bits::word_bits && count % 8 == 0)
        return whole(Piece::Kind::little_integer, count / 8);
    if (segment.type == SegmentType::flonum && count == bits::word_bits && !is_little)
        return whole(Piece::Kind::flonum, count / 8);
    if (segment.type == SegmentType::utf8) return whole(Piece::Kind::utf8, 0);
    if (segment.type == SegmentType::bits && size == isa::Operand::constant("all"_atom) &&
        segment.divides(8))
        return whole(Piece::Kind::binary, 0);
    return std::nullopt;
}

}  // namespace

void bits(Emitter& out, const LinkedInstruction& in) {
    std::vector<Piece> pieces;
    std::size_t pending = 0;
    for (std::size_t i = 2; i < in.site.operand_count; i += 3) {
        const Segment segment = Segment::from_valid(in[i + 2].value);
        const bool is_empty =
            segment.type == SegmentType::integer && constant_bits(in[i + 1], segment) == 0;
        if (is_empty && fits_i(in[i])) continue;
        std::optional<Piece> piece =
            is_empty ? std::nullopt : piece_of(in[i + 1], segment, pending);
        if (!piece) return general_form<general::bits>(out, in);
        piece->value = out.source(in[i]);
        pieces.push_back(*piece);
    }
    if (pending != 0 || pieces.empty()) return general_form<general::bits>(out, in);
    out.emit(ops::WholeBytes{out.site(in), static_cast<std::uint32_t>(pieces.size())});
    out.append(std::span<const Piece>(pieces));
}

void bits_open(Emitter& out, const LinkedInstruction& in) {
    if (!in[1].is_register()) return general_form<general::bits_open>(out, in);
    with_both(
        in, [&]<class D, class A>(D d, A a) { out.emit(ops::BitsOpen<D, A>{out.site(in), d, a}); });
}

void bits_read(Emitter& out, const LinkedInstruction& in) {
    const Segment segment = Segment::from_valid(in[3].value);
    const std::size_t count = constant_bits(in[2], segment);
    if (in[1].is_register() && segment.type == SegmentType::utf8) return read_byte<true>(out, in);
    const bool is_little = bits::is_little(segment);
    if (!in[1].is_register() || segment.type != SegmentType::integer || count == 0 ||
        count > ops::most_read_bits || (is_little && count % 8 != 0)) {
        return general_form<general::bits_read>(out, in);
    }
    if (count == 8 && !segment.is_signed) return read_byte<false>(out, in);
    with_bool(is_little, [&](auto little) {
        with_both(in, [&]<class D, class A>(D d, A a) {
            out.emit(ops::ReadInteger<little, D, A>{
                out.label(in[4]), static_cast<std::uint16_t>(word_of(count)),
                static_cast<std::uint8_t>(bits::word_bits - count), d, a,
                segment.is_signed ? ~std::uint64_t{0} : low_bits(count)});
        });
    });
}

void bits_skip(Emitter& out, const LinkedInstruction& in) {
    const Segment segment = Segment::from_valid(in[2].value);
    const std::size_t count = constant_bits(in[1], segment);
    const bool takes_any_bits =
        segment.type == SegmentType::integer || segment.type == SegmentType::bits;
    if (!in[0].is_register() || !takes_any_bits || count == SIZE_MAX)
        return general_form<general::bits_skip>(out, in);
    with_register(in[0], [&]<class A>(A a) {
        out.emit(ops::BitsSkip<A>{out.label(in[3]), word_of(count), a});
    });
}

void bits_match(Emitter& out, const LinkedInstruction& in) {
    if (!in[0].is_register() || in[1].is_register() || !in[1].term().is_bitstring() ||
        bits::size_of(in[1].term()) > ops::most_read_bits)
        return general_form<general::bits_match>(out, in);
    const bits::View expected = bits::view(in[1].term());
    with_register(in[0], [&]<class A>(A a) {
        out.emit(
            ops::BitsMatch<A>{out.label(in[2]), static_cast<std::uint16_t>(word_of(expected.size)),
                              a, low_bits(expected.size), bits::load(expected, 0, expected.size)});
    });
}

void bits_test(Emitter& out, const LinkedInstruction& in) {
    const std::size_t step = in[2].value;
    if (!in[0].is_register() || (step & (step - 1)) != 0)
        return general_form<general::bits_test>(out, in);
    const auto mask = static_cast<std::int32_t>(word_of(step) - 1);
    with_register(in[0], [&]<class A>(A a) {
        out.emit(ops::BitsTest<A>{out.label(in[3]), word_of(in[1].value), mask, a});
    });
}

void bits_tell(Emitter& out, const LinkedInstruction& in) {
    if (!in[1].is_register()) return general_form<general::bits_tell>(out, in);
    with_both(
        in, [&]<class D, class A>(D d, A a) { out.emit(ops::BitsTell<D, A>{out.site(in), d, a}); });
}

void bits_seek(Emitter& out, const LinkedInstruction& in) {
    if (!in[0].is_register() || !in[1].is_register())
        return general_form<general::bits_seek>(out, in);
    with_both(
        in, [&]<class A, class B>(A a, B b) { out.emit(ops::BitsSeek<A, B>{out.site(in), a, b}); });
}

}  // namespace joist::select
