#include <algorithm>
#include <array>
#include <string>
#include <thread>
#include <vector>

#include "test/support/catch.hpp"
#include "test/support/term_fixture.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/literal_pool.hpp"
#include "vm/term/number.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

using bits::Piece;

constexpr Term all = "all"_atom;
constexpr Segment any_bits{SegmentType::bits};
constexpr Segment whole_bytes{SegmentType::bits, Endian::big, false, 8};
constexpr Segment big_float{SegmentType::flonum};
constexpr Segment utf8{SegmentType::utf8};
constexpr Segment utf16{SegmentType::utf16};
constexpr Segment utf32{SegmentType::utf32};

// The model of a bitstring is a string of '0' and '1'.
std::string digits_of(Term bitstring) {
    const bits::View source = bits::view(bitstring);
    std::string digits;
    for (std::size_t i = source.offset; i < source.offset + source.size; ++i) {
        digits += static_cast<char>('0' + (source.data[i / 8] >> (7 - i % 8) & 1));
    }
    return digits;
}

std::string in_little_endian(std::string digits) {
    std::string result;
    for (; digits.size() > 8; digits.resize(digits.size() - 8)) {
        result += digits.substr(digits.size() - 8);
    }
    return result + digits;
}

Term append(Arena& arena, Term prefix, std::int64_t value, std::size_t size) {
    const std::array pieces{Piece{prefix, all, any_bits},
                            Piece{Term::small(value), Term::from_size(size), {}}};
    return bits::build(arena, pieces);
}

struct Bitstrings : TermFixture {
    Term build(std::initializer_list<Piece> pieces) {
        return bits::build(arena, {pieces.begin(), pieces.size()});
    }
    Term read(Term bitstring, Term size, Segment segment) {
        return bits::read(arena, bits::open(arena, bitstring), size, segment);
    }

    // At any offset in bytes that end where it does.
    Term any_bitstring(std::size_t size) {
        const std::size_t offset = below(16);
        std::string bytes((offset + size + 7) / 8, '\0');
        for (char& byte : bytes) byte = static_cast<char>(random());
        return bits::part(arena, binary(bytes), offset, size);
    }

    // A piece that reads back as its own value, and the bits that it should make.
    std::pair<Piece, std::string> any_piece() {
        const std::size_t size = below(below(4) == 0 ? 900 : 70);
        const Term source = any_bitstring(size);
        const std::string digits = digits_of(source);
        if (below(3) == 0) return {{source, Term::from_size(size), any_bits}, digits};
        const bool little = below(2) == 0;
        const Segment segment{SegmentType::integer, little ? Endian::little : Endian::big,
                              below(2) == 0};
        Term value = integer::parse(arena, '0' + digits, 2);
        if (segment.is_signed && digits.starts_with('1')) {
            value = number::subtract(arena, value,
                                     number::shift_left(arena, small(1), Term::from_size(size)));
        }
        return {{value, Term::from_size(size), segment},
                little ? in_little_endian(digits) : digits};
    }
};

TEST_CASE_METHOD(Bitstrings, "building and matching agree with a model made of single bits") {
    for (int round = 0; round < 2000; ++round) {
        std::vector<Piece> pieces;
        std::string expected;
        for (std::size_t count = below(6); count > 0; --count) {
            const auto [piece, digits] = any_piece();
            pieces.push_back(piece);
            expected += digits;
        }
        const Term built = bits::build(arena, pieces);
        REQUIRE(digits_of(built) == expected);
        REQUIRE(built.is(Box::heap_bits) == (expected.size() <= 8 * bits::max_heap_bytes));

        const Term cursor = bits::open(arena, built);
        for (const Piece& piece : pieces) {
            REQUIRE(same(bits::read(arena, cursor, piece.size, piece.segment), piece.value));
        }
        REQUIRE(bits::view(cursor).size == 0);

        const std::size_t cut = below(expected.size() + 1);
        const Term other = append(arena, bits::part(arena, built, 0, cut), round, below(3));
        REQUIRE((compare(built, other) == (expected <=> digits_of(other))));
    }
}

TEST_CASE_METHOD(Bitstrings, "segments are built as in Erlang") {
    const Segment little{SegmentType::integer, Endian::little};
    const std::vector<std::pair<Piece, std::string>> cases{
        {{small(0x123), small(12), little}, "<<35,1:4>>"},
        {{small(-2), small(73), {}}, "<<255,255,255,255,255,255,255,255,255,0:1>>"},
        {{big("18446744073709551617"), small(3), {}}, "<<1:3>>"},
        {{small(1), small(32), big_float}, "<<63,128,0,0>>"},
        {{real(1), small(64), {SegmentType::flonum, Endian::little}}, "<<0,0,0,0,0,0,240,63>>"},
        {{real(1e300), small(32), big_float}, "<<127,128,0,0>>"},
        {{real(1e10), small(16), big_float}, "<<124,0>>"},
        {{real(65520), small(16), big_float}, "<<124,0>>"},
        {{real(1 + 0x1p-11), small(16), big_float}, "<<60,0>>"},
        {{real(1 + 0x1p-11 + 0x1p-40), small(16), big_float}, "<<60,1>>"},
        {{real(0x1p-25), small(16), big_float}, "<<0,0>>"},
        {{small(0xffff), all, utf8}, "<<239,191,191>>"},
        {{small(0x1f600), all, utf16}, "<<216,61,222,0>>"},
        {{small(0x1f600), all, {SegmentType::utf32, Endian::little}}, "<<0,246,1,0>>"},
        {{binary("abc"), small(2), whole_bytes}, "<<\"ab\">>"},
    };
    for (const auto& [piece, expected] : cases) CHECK(to_string(build({piece})) == expected);
}

TEST_CASE_METHOD(Bitstrings, "bad and oversized segments are refused") {
    const std::vector<Piece> bad{
        {all, small(0), {}},
        {small(1), small(-1), {}},
        {small(1), all, {}},
        {real(1), small(8), {}},
        {real(1), small(0), big_float},
        {all, small(64), big_float},
        {small(1), all, any_bits},
        {any_bitstring(9), all, whole_bytes},
        {binary("a"), small(2), whole_bytes},
        {small(0xd800), all, utf8},
        {small(0x110000), all, utf32},
        {small(-1), all, utf16},
    };
    for (std::size_t i = 0; i < bad.size(); ++i) {
        CAPTURE(i);
        CHECK(build({bad[i]}) == Term::none());
    }
    const Segment widest{SegmentType::integer, Endian::big, false, Segment::max_unit};
    const Piece most{small(0), Term::from_size(max_bitstring_bits), {}};
    CHECK(build({most, {small(0), small(1), {}}}) == Term::too_large());
    CHECK(build({{small(0), small(1LL << 56), widest}}) == Term::too_large());
    CHECK(build({{small(0), big("99999999999999999999"), {}}}) == Term::too_large());
}

TEST_CASE_METHOD(Bitstrings, "a segment that does not match leaves the cursor where it was") {
    using namespace std::string_view_literals;
    const std::vector<Piece> cases{
        {binary("a"), small(9), {}},
        {binary("a"), small(-1), {}},
        {binary("a"), all, {}},
        {binary("a"), small(1LL << 56), {SegmentType::bits, Endian::big, false, Segment::max_unit}},
        {any_bitstring(9), all, whole_bytes},
        {binary("abc"), small(24), big_float},
        {binary("\xff\xff\xff\xff"), small(32), big_float},
        {binary(""), all, utf8},
        {binary("\x80"), all, utf8},
        {binary("\xc3"), all, utf8},
        {binary("\xc0\x80"), all, utf8},
        {binary("\xed\xa0\x80"), all, utf8},
        {binary("\xf4\x90\x80\x80"), all, utf8},
        {binary("\xf8\x88\x80\x80\x80"), all, utf8},
        {binary("\xdc\x01\xdc\x01"), all, utf16},
        {binary("\xd8\x01\x01\x01"), all, utf16},
        {binary("\0\0\xd8\0"sv), all, utf32},
    };
    for (const auto& [source, size, segment] : cases) {
        CAPTURE(to_string(source));
        const Term cursor = bits::open(arena, source);
        CHECK(bits::read(arena, cursor, size, segment) == Term::none());
        CHECK_FALSE(bits::skip(cursor, size, segment));
        CHECK(same(cursor, source));
    }
}

TEST_CASE_METHOD(Bitstrings, "characters and half floats read back as they were written") {
    for (const int code :
         {0, 0x7f, 0x80, 0x7ff, 0x800, 0xd7ff, 0xe000, 0xffff, 0x10000, 0x10ffff}) {
        for (const SegmentType type : {SegmentType::utf8, SegmentType::utf16, SegmentType::utf32}) {
            const Segment segment{type, Endian::little};
            const Term cursor =
                bits::open(arena, build({{small(0), small(3), {}}, {small(code), all, segment}}));
            REQUIRE(bits::skip(cursor, small(3), {}));
            CHECK(bits::read(arena, cursor, all, segment) == small(code));
            CHECK(bits::view(cursor).size == 0);
        }
    }
    for (int code = 0; code < 0x10000; ++code) {
        const Term written = build({{small(code), small(16), {}}});
        const Term value = read(written, small(16), big_float);
        REQUIRE(value.is_value() == ((code & 0x7c00) != 0x7c00));
        if (value.is_value()) REQUIRE(same(build({{value, small(16), big_float}}), written));
    }
}

TEST_CASE_METHOD(Bitstrings, "appending moves the bytes a logarithmic number of times") {
    const std::size_t step = GENERATE(3, 8);
    Term grown = any_bitstring(1000);
    int moves = 0;
    for (int i = 0; i < 100'000; ++i) {
        const Term next = append(arena, grown, i, step);
        if (bits::view(next).data != bits::view(grown).data) ++moves;
        grown = next;
    }
    CHECK(bits::view(grown).size == 1000 + 100'000 * step);
    CHECK(moves <= 11);
}

TEST_CASE_METHOD(Bitstrings, "appending never changes an earlier bitstring") {
    std::vector<std::pair<Term, std::string>> versions{{binary(""), ""}};
    for (int round = 0; round < 1000; ++round) {
        const auto [term, digits] =
            below(8) == 0 ? versions[below(versions.size())] : versions.back();
        const auto [piece, added] = any_piece();
        const std::size_t dropped = below(4) == 0 ? below(digits.size() + 1) : 0;
        const Term prefix = bits::part(arena, term, dropped, digits.size() - dropped);
        versions.emplace_back(build({{prefix, all, any_bits}, piece, {prefix, small(0), any_bits}}),
                              digits.substr(dropped) + added);
    }
    for (const auto& [term, digits] : versions) REQUIRE(digits_of(term) == digits);
}

TEST_CASE_METHOD(Bitstrings,
                 "of two threads appending to shared bytes, at most one does in place") {
    const std::size_t step = GENERATE(3, 8);
    const Term shared = append(arena, any_bitstring(1000), 0, step);
    SharedBytes* bytes = SharedHandle::of(bits::base_of(shared))->bytes;
    std::array<LooseArena, 2> heaps;
    std::array<Term, 2> results{};
    {
        std::vector<std::jthread> threads;
        for (int i = 0; i < 2; ++i) {
            bytes->retain();
            const Term own =
                bits::make_range(heaps[i], Box::slice, heaps[i].hold(bytes), 0, 1000 + step);
            threads.emplace_back([&, i, own] { results[i] = append(heaps[i], own, -i, 8); });
        }
    }
    CHECK(digits_of(results[0]) == digits_of(shared) + "00000000");
    CHECK(digits_of(results[1]) == digits_of(shared) + "11111111");
    const auto in_place = [&](Term term) { return bits::view(term).data == bytes->data(); };
    CHECK(std::ranges::count_if(results, in_place) == (step == 8 ? 1 : 0));
}

TEST_CASE_METHOD(Bitstrings, "literals are never written") {
    LiteralPool pool;
    const Term literal = pool.seal(append(pool.arena(), binary(std::string(99, 'a')), 0, 8));
    CHECK(bits::view(append(arena, literal, 1, 8)).data != bits::view(literal).data);

    const Term cursor = pool.seal(bits::open(pool.arena(), literal));
    CHECK_FALSE(bits::skip(cursor, small(8), {}));
    CHECK(read(cursor, small(8), {}) == small('a'));
    CHECK(same(cursor, literal));
}

TEST_CASE_METHOD(Bitstrings, "format inserts binaries as they are and prints the rest") {
    const std::array parts{binary("é = "), tuple({binary("x"), real(1)}),
                           bits::part(arena, binary("a"), 0, 3)};
    CHECK(same(bits::format(arena, parts), binary("é = {<<\"x\">>,1.0}<<3:3>>")));

    constexpr std::size_t part_bytes = 1 << 20;
    const std::vector<Term> many(max_bitstring_bits / 8 / part_bytes + 1,
                                 binary(std::string(part_bytes, 'a')));
    CHECK(bits::format(arena, many) == Term::too_large());
}

}  // namespace
}  // namespace joist
