// Reading through a cursor, where the sizes are constants.
#pragma once

#include "vm/interp/ops/operands.hpp"
#include "vm/term/bit_stream.hpp"

namespace joist::ops {

// The most bits that one load can fetch, wherever they start.
constexpr std::size_t most_read_bits = 56;

// A term that may be a cursor. Its positions are small integers, which are added and compared
// without removing their tags.
class Cursor {
public:
    [[gnu::always_inline]] explicit Cursor(Term term) : term_(term) {}

    // False for anything but a cursor that may be moved, which one among the literals may not.
    [[gnu::always_inline]] bool is_valid() const {
        return ((term_.bits() - box_tag) & 7) == 0 && words()[0] == Term::header(Box::cursor, 3);
    }
    [[gnu::always_inline]] Term position() const { return words()[2]; }
    [[gnu::always_inline]] Term end() const { return words()[3]; }
    [[gnu::always_inline]] void move_to(Term position) const { words()[2] = position; }

    // Sets `to` to the position `size` bits further on, where `size` is the word of a small
    // integer.
    // Gives false if too few bits are left.
    [[gnu::always_inline]] bool reach(std::uint32_t size, Term& to) const {
        if (!is_valid()) return false;
        to = Term::from_bits(position().bits() + size);
        return to.bits() <= end().bits();
    }

    // The bits that end at a position, as the low end of a word. The load reaches backwards, since
    // bytes have a header before them, while those after them may be another thread's to write.
    [[gnu::always_inline]] std::uint64_t bits_before(Term position) const {
        const std::size_t end = position.size_value();
        std::uint64_t word = 0;
        std::memcpy(&word, bits::base_data(words()[1]) + bits::bytes_for(end) - sizeof word,
                    sizeof word);
        return (std::endian::native == std::endian::big ? word : __builtin_bswap64(word)) >>
               -end % 8;
    }

    [[gnu::always_inline]] std::uint8_t byte_before(Term position) const {
        const std::size_t end = position.size_value();
        if (end % 8 != 0) [[unlikely]]
            return static_cast<std::uint8_t>(bits_before(position));
        return bits::base_data(words()[1])[end / 8 - 1];
    }

private:
    static constexpr std::uint64_t box_tag = 2;

    [[gnu::always_inline]] Term* words() const {
        return std::bit_cast<Term*>(term_.bits() - box_tag);
    }

    Term term_;
};

constexpr std::uint32_t byte_word = Term::small(8).bits();

template <class D, class A>
struct BitsOpen {
    static constexpr SlowPath slow = general::bits_open;
    SiteRef site;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term source = a.get(r);
        if (Cursor(source).is_valid()) {
            d.set(r, source);
            return Flow::next;
        }
        const bool is_slice = source.is(Box::slice);
        if (!(is_slice || source.is(Box::heap_bits)) || !r.has_room(4)) return Flow::slow;
        Term* box = r.allocate(4);
        box[0] = Term::header(Box::cursor, 3);
        box[1] = is_slice ? source[0] : source;
        box[2] = is_slice ? source[1] : Term::small(0);
        box[3] = is_slice ? source[2] : Term::from_size(source[0].bits());
        d.set(r, Term::box_at(box));
        return Flow::next;
    }
};

// Reads an unsigned byte. If `IsUtf8` it reads a character, and leaves all but ASCII to the general
// form.
template <bool IsUtf8, class D, class A>
struct ReadByte {
    static constexpr SlowPath slow = general::bits_read;
    SiteRef site;
    Label otherwise;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Cursor cursor(a.get(r));
        Term to{};
        if (!cursor.reach(byte_word, to)) return r.jump(otherwise);
        const std::uint8_t byte = cursor.byte_before(to);
        if (IsUtf8 && byte >= 0x80) return Flow::slow;
        cursor.move_to(to);
        d.set(r, Term::from_size(byte));
        return Flow::next;
    }
};

// Reads an integer. If it is little-endian, its size is a whole number of bytes. If it is signed,
// every bit of the mask is set.
template <bool IsLittle, class D, class A>
struct ReadInteger {
    Label otherwise;
    std::uint16_t size;
    std::uint8_t spare_bits;  // in a word
    D d;
    A a;
    std::uint64_t mask;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Cursor cursor(a.get(r));
        Term to{};
        if (!cursor.reach(size, to)) return r.jump(otherwise);
        const std::uint64_t word = cursor.bits_before(to);
        const auto top =
            static_cast<std::int64_t>(IsLittle ? __builtin_bswap64(word) : word << spare_bits);
        const std::int64_t value = top >> spare_bits;
        cursor.move_to(to);
        d.set(r, Term::from_size(static_cast<std::uint64_t>(value) & mask));
        return Flow::next;
    }
};

template <class A>
struct BitsSkip {
    Label otherwise;
    std::uint32_t size;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Cursor cursor(a.get(r));
        Term to{};
        if (!cursor.reach(size, to)) return r.jump(otherwise);
        cursor.move_to(to);
        return Flow::next;
    }
};

template <class A>
struct BitsMatch {
    Label otherwise;
    std::uint16_t size;
    A a;
    std::uint64_t mask;
    std::uint64_t expected;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Cursor cursor(a.get(r));
        Term to{};
        if (!cursor.reach(size, to) || (cursor.bits_before(to) & mask) != expected)
            return r.jump(otherwise);
        cursor.move_to(to);
        return Flow::next;
    }
};

// Jumps unless at least `least` bits are left, and the number of further bits has no bit of `mask`.
template <class A>
struct BitsTest {
    Label otherwise;
    std::uint32_t least;
    std::int32_t mask;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Cursor cursor(a.get(r));
        Term to{};
        return r.jump_if(!cursor.reach(least, to) ||
                             ((cursor.end().bits() - to.bits()) & std::int64_t{mask}) != 0,
                         otherwise);
    }
};

template <class D, class A>
struct BitsTell {
    static constexpr SlowPath slow = general::bits_tell;
    SiteRef site;
    D d;
    A a;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Cursor cursor(a.get(r));
        if (!cursor.is_valid()) return Flow::slow;
        d.set(r, cursor.position());
        return Flow::next;
    }
};

template <class A, class B>
struct BitsSeek {
    static constexpr SlowPath slow = general::bits_seek;
    SiteRef site;
    A a;
    B b;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Cursor cursor(a.get(r));
        const Term to = b.get(r);
        if (!cursor.is_valid() || !to.is_small() || to.bits() > cursor.end().bits())
            return Flow::slow;
        cursor.move_to(to);
        return Flow::next;
    }
};

// Builds from segments that make up whole bytes. A Piece follows for each.
struct WholeBytes {
    struct Piece {
        enum class Kind : std::uint8_t { integer, little_integer, flonum, utf8, binary };

        S value;
        Kind kind;
        // Integers are gathered in a word, from its top, until they fill some bytes.
        std::uint8_t spare_bits;  // in a word, beside this one
        std::uint8_t bits_before;
        std::uint8_t bytes_filled;
    };

    static constexpr SlowPath slow = general::whole_bytes;
    SiteRef site;
    std::uint32_t count;
};

}  // namespace joist::ops
