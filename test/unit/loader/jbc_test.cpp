#include "loader/jbc.hpp"

#include <fmt/core.h>

#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "loader/jbc/bytes.hpp"
#include "loader/jbc/layout.hpp"
#include "loader/verifier.hpp"
#include "test/support/catch.hpp"
#include "test/support/sketch.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/map.hpp"
#include "vm/term/segment.hpp"
#include "vm/term/type_test.hpp"

namespace joist::test {
namespace {

using namespace std::string_literals;
using isa::Operand;

// An image whose first instruction has the term that `build` makes as its first operand.
template <typename Build>
Image returning(AtomTable& atoms, Build build) {
    Image image = sketch_image(atoms, "ret 1");
    const Term term = image.literals->seal(build(image.literals->arena()));
    image.functions[0].code[0].operands[0] = Operand::constant(term);
    return image;
}

Term returned(const Image& image) { return image.functions[0].code[0].operands[0].term(); }

Term map_of(Arena& arena, std::initializer_list<Term> keys, std::int64_t more_keys = 0) {
    std::vector<map::Entry> entries;
    for (const Term key : keys) entries.push_back({key, Term::nil()});
    for (std::int64_t i = 0; i < more_keys; ++i) entries.push_back({Term::small(i), "ok"_atom});
    return map::from_entries(arena, entries);
}

Term every_kind(Arena& arena, AtomTable& atoms) {
    const Term text = bits::from_bytes(arena, std::string(100, 'j'));
    const std::array elements{Term::small(Term::small_min),
                              Term::small(-1),
                              Term::small(Term::small_max),
                              Term::nil(),
                              atoms.intern(""),
                              atoms.intern("größe"),
                              arena.flonum(-0.0),
                              arena.flonum(1.5e300),
                              integer::parse(arena, "2305843009213693952"),
                              integer::parse(arena, "-123456789012345678901234567890"),
                              arena.tuple({}),
                              bits::from_bytes(arena, ""),
                              text,
                              bits::part(arena, text, 3, 13),
                              bits::part(arena, text, 3, 701),
                              map_of(arena, {}),
                              map_of(arena, {Term::small(1), arena.flonum(1), atoms.intern("key")}),
                              map_of(arena, {atoms.intern("z"), atoms.intern("a")}, 40),
                              make_external_fun(arena, "erlang"_atom, "abs"_atom, 1)};
    return arena.list(elements, atoms.intern("tail"));
}

Image varied_image(AtomTable& atoms) {
    Image image = returning(atoms, [&](Arena& arena) { return every_kind(arena, atoms); });
    image.files.emplace_back("zwei/ü.jasm");
    image.functions[1].code = sketch_code(
        "move y300 x1; try_begin @9; peek x2 @8; field x0 x2 #200 _; take; call_import i0;"
        "try_end; tail f0; wait @2; caught x0 x1 x2; switch_value x1 @11 -5 @11; ret y300");
    image.functions[1].code[3].location = {1, 100000};
    return image;
}

std::string refusal(std::string_view bytes) {
    AtomTable atoms;
    try {
        jbc::read(bytes, atoms);
    } catch (const jbc::FormatError& error) {
        return error.what();
    }
    return "";
}

std::string repaired(std::string file) {
    jbc::ByteWriter sum;
    sum.fixed(jbc::checksum(file));
    return file.replace(jbc::checksum_offset, 4, sum.bytes());
}

// The module `m` with one function and no constants, but for the one section that is given.
std::string file_with(std::string_view tag, const std::string& contents) {
    const std::initializer_list<std::pair<std::string_view, std::string>> sections = {
        {"ATOM", "\1\1m"},   {"LITS", "\0"s},      {"IMPT", "\0"s},      {"EXPT", "\0"s},
        {"FUNS", "\1\0\0"s}, {"CODE", "\1\76\0"s}, {"LINE", "\1\0\0\0"s}};
    jbc::ByteWriter out;
    out.raw("\x89JBC\r\n\x1a\n\1\0\0\0...."s);
    for (const auto& [name, usual] : sections) {
        out.raw(name);
        out.text(name == tag ? contents : usual);
    }
    return repaired(out.bytes());
}

void check_same_code(const Image::Function& a, const Image::Function& b) {
    CHECK(a.name == b.name);
    CHECK(a.arity == b.arity);
    const auto same_operand = [](const Operand& x, const Operand& y) {
        if (x.kind != Operand::Kind::constant || y.kind != x.kind) return x == y;
        return same(x.term(), y.term());
    };
    CHECK(std::ranges::equal(a.code, b.code, [&](const auto& x, const auto& y) {
        return x.opcode == y.opcode && x.location == y.location &&
               std::ranges::equal(x.operands, y.operands, same_operand);
    }));
}

void check_same(const Image& a, const Image& b) {
    CHECK(a.name == b.name);
    CHECK(a.imports == b.imports);
    CHECK(a.exports == b.exports);
    CHECK(a.files == b.files);
    REQUIRE(a.functions.size() == b.functions.size());
    for (std::size_t i = 0; i < a.functions.size(); ++i)
        check_same_code(a.functions[i], b.functions[i]);
}

TEST_CASE("an image is read back as it was written") {
    AtomTable atoms;
    const Image image = varied_image(atoms);
    const std::string bytes = jbc::write(image);
    CHECK(jbc::has_magic(bytes));
    Image copy = jbc::read(bytes, atoms);
    check_same(copy, image);
    CHECK(jbc::write(copy) == bytes);
    CHECK(objections(copy).empty());
}

TEST_CASE("the bytes depend neither on the atom table nor on what is shared") {
    AtomTable first;
    AtomTable second;
    for (const char* text : {"tail", "a", "z", "key", "g", "m"}) second.intern(text);
    CHECK(jbc::write(varied_image(first)) == jbc::write(varied_image(second)));

    const Image shared = returning(first, [&](Arena& arena) {
        const Term part = every_kind(arena, first);
        return arena.tuple({part, part.tail(), part});
    });
    const Image apart = returning(first, [&](Arena& arena) {
        const auto part = [&] { return every_kind(arena, first); };
        return arena.tuple({part(), part().tail(), part()});
    });
    CHECK(jbc::write(shared) == jbc::write(apart));
}

TEST_CASE("literals may be of any depth") {
    AtomTable atoms;
    const Image image = returning(atoms, [](Arena& arena) {
        Term term = Term::nil();
        for (int i = 0; i < 100'000; ++i) {
            term = map_of(arena, {arena.tuple({arena.list({term})})});
        }
        return term;
    });
    CHECK(same(returned(jbc::read(jbc::write(image), atoms)), returned(image)));
}

Term doubled(Arena& arena, Term term, int times) {
    for (int i = 0; i < times; ++i) term = arena.tuple({term, term});
    return term;
}

TEST_CASE("shared parts of a literal stay shared") {
    AtomTable atoms;
    const std::string bytes = jbc::write(returning(atoms, [](Arena& arena) {
        return map::put(arena, map::empty(arena), "ok"_atom, doubled(arena, Term::nil(), 200));
    }));
    CHECK(bytes.size() < 1500);
    const Image copy = jbc::read(bytes, atoms);
    Term term = map::get(returned(copy), "ok"_atom);
    int depth = 0;
    for (; term.is_tuple(2) && term[0] == term[1]; term = term[0]) ++depth;
    CHECK(depth == 200);
}

TEST_CASE("a small file cannot have map keys that take long to compare") {
    // Two equal towers of pairs that share nothing with each other, as the keys of one map.
    constexpr std::uint64_t height = 100;
    jbc::ByteWriter out;
    out.number(2 * height + 1);
    for (std::uint64_t i = 0; i < 2 * height; ++i) {
        out.raw("\1");
        for (int side = 0; side < 2; ++side) out.number(i < 2 ? 3 : (i - 2) * 4);
    }
    out.raw("\3\2");
    for (const std::uint64_t key : {2 * height - 1, 2 * height - 2}) {
        out.number(key * 4);
        out.number(3);
    }
    CHECK(refusal(file_with("LITS", out.bytes())).ends_with("too large to compare"));
}

TEST_CASE("what could not be read back is not written") {
    AtomTable atoms;
    const Image heavy = returning(atoms, [](Arena& arena) {
        const Term tower = doubled(arena, Term::nil(), 100);
        return map_of(arena, {arena.tuple({tower}), arena.list({tower})});
    });
    CHECK_THROWS_AS(jbc::write(heavy), jbc::FormatError);
    const Image pid = returning(atoms, [](Arena& arena) { return arena.tuple({Term::pid(1)}); });
    CHECK_THROWS_AS(jbc::write(pid), jbc::FormatError);
}

TEST_CASE("every flipped bit and every cut is refused") {
    AtomTable atoms;
    const std::string bytes = jbc::write(varied_image(atoms));
    std::size_t accepted = 0;
    for (std::size_t bit = 0; bit < bytes.size() * 8; ++bit) {
        std::string damaged = bytes;
        damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
        accepted += refusal(damaged).empty();
    }
    for (std::size_t size = 0; size < bytes.size(); ++size) {
        const std::string cut = bytes.substr(0, size);
        accepted += refusal(cut).empty();
        if (size >= jbc::header_size) accepted += refusal(repaired(cut)).empty();
    }
    CHECK(accepted == 0);
}

TEST_CASE("damage under a repaired checksum is refused, or gives an image that can be rewritten") {
    AtomTable atoms;
    const std::string bytes = jbc::write(varied_image(atoms));
    std::mt19937 random(1);
    std::array<int, 3> outcomes{};  // not read, not verified, verified
    for (int round = 0; round < 3000; ++round) {
        std::string damaged = bytes;
        const std::size_t at = jbc::header_size + random() % (bytes.size() - jbc::header_size);
        damaged[at] = static_cast<char>(random() % (round % 2 == 0 ? 256 : 8));
        damaged = repaired(damaged);
        if (!refusal(damaged).empty()) {
            ++outcomes[0];
            continue;
        }
        Image image = jbc::read(damaged, atoms);
        const std::string again = jbc::write(image);
        REQUIRE(jbc::write(jbc::read(again, atoms)) == again);
        ++outcomes[objections(image).empty() ? 2 : 1];
    }
    CHECK(std::ranges::min(outcomes) > 50);
}

TEST_CASE("the header says what is wrong") {
    std::string file = file_with("", "");
    CHECK(refusal(file).empty());
    CHECK(refusal("FOR1") == "not a .jbc file: it lacks the magic number");
    CHECK(refusal(file.substr(0, 12)) == "the file is cut short in its header");
    CHECK(refusal(file + "x") == "the file is damaged or cut short: its checksum is wrong");
    file[jbc::magic.size()] = 3;
    CHECK(refusal(repaired(file)) == "the file has format version 3; this Joist reads up to 2");
    CHECK(refusal(file) ==
          "the file is damaged, or has format version 3; this Joist reads up to 2");
}

TEST_CASE("an unknown section is skipped only if it is optional") {
    const std::string file = file_with("", "");
    CHECK(refusal(repaired(file + "attr\3xyzmore\0"s)).empty());
    CHECK(refusal(repaired(file + "ATTR\3xyz")) == "at byte 71: unknown section ATTR");
    CHECK(refusal(repaired(file + "attr\4xyz")) == "at byte 72: too few bytes: 4 needed, 3 left");
}

TEST_CASE("an optional section is an attribute if it holds exactly one term") {
    const std::string file = file_with("", "");
    AtomTable atoms;
    const Image image = jbc::read(repaired(file + "note\1\3long\2\3\3none\0code\1\12"s), atoms);
    CHECK(image.attributes.size() == 2);
    CHECK(image.attributes.at("note") == Term::nil());
    CHECK(image.attributes.at("code") == Term::small(1));
    CHECK(jbc::write(image).ends_with("code\1\12note\1\3"));
}

TEST_CASE("a malformed section is refused with its cause") {
    struct Case {
        const char* tag;
        std::string contents;
        const char* problem;
    };
    const std::string huge = "\xff\xff\xff\xff\x0f";
    const char* const no_room = "4294967295 items cannot fit in the 0 bytes left";
    const std::initializer_list<Case> cases = {
        {"ATOM", "\0"s, "the module has no name"},
        {"ATOM", "\1\2\xc0\x80", "a name is not UTF-8"},
        {"ATOM", "\1\x80\2" + std::string(256, 'a'),
         "an atom has over 255 characters, or the atom table is full"},
        {"ATOM", "\1\1mm", "the section is longer than its contents"},
        {"ATOM", std::string(9, '\xff') + "\2", "a number does not fit in 64 bits"},
        {"ATOM", std::string(11, '\x80'), "a number does not fit in 64 bits"},
        {"ATOM", "\x80\x80\x80\x80\x10", "a number does not fit in 32 bits"},
        {"ATOM", huge, no_room},
        {"LITS", huge, no_room},
        {"LITS", "\1\2" + huge, no_room},
        {"LITS", "\1\3" + huge, no_room},
        {"IMPT", huge, no_room},
        {"EXPT", huge, no_room},
        {"FUNS", huge, no_room},
        {"CODE", huge, no_room},
        {"CODE", "\1\1" + huge, no_room},
        {"LINE", huge, no_room},
        {"LITS", "\1\11\0"s, "unknown kind of literal 9"},
        {"LITS", "\1\1\0\3"s, "literal 0 has not been defined"},
        {"LITS", "\1\1\5\3", "atom 1 does not exist"},
        {"LITS", "\1\1\7\3", "unknown term 7"},
        {"LITS", "\1\3\2\2\3\2\3", "a map has the same key twice"},
        {"LITS", "\1\4\0\0\0\0\0\0\xf0\x7f"s, "a float is not finite"},
        {"LITS", "\1\4\1\0\0\0\0\0\xf8\xff"s, "a float is not finite"},
        {"LITS", "\1\7\11a", "too few bytes: 2 needed, 1 left"},
        {"LITS", "\1\7" + std::string(9, '\xff') + "\1", "a bitstring has over 17179869184 bits"},
        {"LITS", "\1\10\1\1\6", "a fun must be two atoms and an arity"},
        {"CODE", "\1\xc8\1\0"s, "unknown opcode 200 in m/0; a newer Joist may know it"},
        {"CODE", "\1\1\1\10", "unknown kind of operand 8"},
        {"LINE", "\1\1\xff\0\0"s, "a name is not UTF-8"},
    };
    for (const Case& entry : cases) {
        const std::string message = refusal(file_with(entry.tag, entry.contents));
        CHECK(message.substr(message.find(',') + 1) ==
              fmt::format(" in section {}: {}", entry.tag, entry.problem));
    }
}

// What test/frozen/bytecode/version_1.jbc holds. Neither may ever change.
Image frozen_image(AtomTable& atoms) {
    Image image = varied_image(atoms);
    image.functions.push_back(
        {atoms.intern("every_instruction"), 1,
         sketch_code(
             "peek x1 @3; if_type #0 x1 @7; pass @0; if_ge x0 0 @5; wait @0; wait_for 5 @0; jump "
             "@8;"
             "take; move y0 x0; swap x0 y0; add x0 x0 1 _; sub x0 x0 2 _; mul x0 x0 3 _;"
             "fdiv x0 x0 4 _; div x0 x0 5 _; rem x0 x0 6 _; band x0 x0 7 _; bor x0 x0 8 _;"
             "bxor x0 x0 9 _; bsl x0 x0 10 _; bsr x0 x0 11 _; neg x0 x0 @70; bnot x0 x0 _;"
             "if_lt x0 y0 @70; if_eq x0 y0 @70; if_ne x0 y0 @70; if_same x0 y0 @70;"
             "if_not_same x0 y0 @70; test_type #9 x0 @70; test_tuple x0 #2 @70; test_fun x0 1 @70;"
             "cons x0 x0 y0; uncons x0 x1 x0 _; tuple x0 x0 x1; field x1 x0 #1 _;"
             "with_fields x0 x0 _ #0 x1; map_get x1 x0 1 @70; map_put x0 x0 _ 1 2;"
             "map_update x0 x0 _ 1 3; bits x0 _ x1 8 #64; format x0 x0 x1; bits_open x0 x0 @70;"
             "bits_read x1 x0 8 #104 @70; bits_skip x0 1 #514 @70; bits_test x0 #0 #8 @70;"
             "bits_rest x1 x0; bits_tell x1 x0; bits_seek x0 x1; closure y1 f0; guard x0 i1 _ x1;"
             "self x1; send x1 x0; start x1 f0 1; start_link x1 f0 2; try_begin @66; call f0;"
             "call_import i0; call_fun y1 #1; call_named y0 y0 #1; try_end;"
             "switch_value x0 @61 1 @62 2 @63; switch_arity x0 @70 #1 @64 #2 @65; tail f0;"
             "tail_import i0; tail_fun y1 #1; tail_named y0 y0 #1; caught x0 x1 x2; if_same x1 0 "
             "@69;"
             "reraise x0 x1 x2; raise x0 x1; no_clause")});
    return image;
}

TEST_CASE("a file of version 1 is still read") {
    std::ostringstream bytes;
    bytes << std::ifstream(JOIST_SOURCE_DIR "/test/frozen/bytecode/version_1.jbc", std::ios::binary)
                 .rdbuf();
    AtomTable atoms;
    Image image = jbc::read(bytes.str(), atoms);
    check_same(image, frozen_image(atoms));

    std::set<isa::Opcode> opcodes;
    for (const Image::Function& function : image.functions) {
        for (const Image::Instruction& entry : function.code) opcodes.insert(entry.opcode);
    }
    CHECK(opcodes.size() == static_cast<std::size_t>(isa::Opcode::wait_for));
    CHECK(objections(image).empty());
}

// New entries may be added at the end of these lists. Changing one breaks users' files.
TEST_CASE("the numbers in files keep their meaning") {
    std::string table;
    for (const isa::InstructionInfo& entry : isa::instructions) {
        table += fmt::format("{} {}({}{}{}) ", static_cast<int>(entry.opcode), entry.name,
                             entry.operands, entry.repeated.empty() ? "" : "|", entry.repeated);
    }
    CHECK(table ==
          "1 move(ds) 2 swap(rr) 3 add(dsse) 4 sub(dsse) 5 mul(dsse) 6 fdiv(dsse) 7 div(dsse) "
          "8 rem(dsse) 9 band(dsse) 10 bor(dsse) 11 bxor(dsse) 12 bsl(dsse) 13 bsr(dsse) "
          "14 neg(dse) 15 bnot(dse) 16 jump(l) 17 if_lt(ssl) 18 if_ge(ssl) 19 if_eq(ssl) "
          "20 if_ne(ssl) 21 if_same(ssl) 22 if_not_same(ssl) 23 if_type(tsl) 24 test_type(tsE) "
          "25 test_tuple(snE) 26 test_fun(ssE) 27 switch_value(sE|cl) 28 switch_arity(sE|nl) "
          "29 cons(dss) 30 uncons(ddse) 31 tuple(d|s) 32 field(dsne) 33 with_fields(dse|ns) "
          "34 map_get(dsse) 35 map_put(dse|ss) 36 map_update(dse|ss) 37 bits(de|ssb) "
          "38 format(d|s) 39 bits_open(dsE) 40 bits_read(dssbE) 41 bits_skip(ssbE) "
          "42 bits_test(snnE) 43 bits_rest(ds) 44 bits_tell(ds) 45 bits_seek(ss) 46 closure(df|s) "
          "47 call(f) 48 call_import(i) 49 call_fun(sn) 50 call_named(ssn) 51 tail(f) "
          "52 tail_import(i) 53 tail_fun(sn) 54 tail_named(ssn) 55 ret(s) 56 guard(die|s) "
          "57 try_begin(l) 58 try_end() 59 caught(ddd) 60 raise(ss) 61 reraise(sss) "
          "62 no_clause() 63 self(d) 64 send(ss) 65 start(df|s) 66 start_link(df|s) 67 peek(dE) "
          "68 take() 69 pass(l) 70 wait(l) 71 wait_for(sl) 72 bits_match(ssE) 73 pass_older(s) ");

    const auto count_from_zero = [](auto... values) {
        int next = 0;
        return ((static_cast<int>(values) == next++) && ...);
    };
    using Kind = Operand::Kind;
    CHECK(count_from_zero(Kind::absent, Kind::x, Kind::y, Kind::constant, Kind::label, Kind::number,
                          Kind::function, Kind::import));
    using T = TypeTest;
    CHECK(count_from_zero(T::integer, T::flonum, T::number, T::atom, T::boolean, T::reference,
                          T::function, T::port, T::pid, T::tuple, T::map, T::list, T::nil, T::cons,
                          T::binary, T::bitstring));
    using S = SegmentType;
    CHECK(count_from_zero(S::integer, S::flonum, S::bits, S::utf8, S::utf16, S::utf32));
    CHECK(count_from_zero(Endian::big, Endian::little, Endian::native));
    CHECK(Segment{S::utf32, Endian::native, true, 256}.pack() == 0x4035);
}

}  // namespace
}  // namespace joist::test
