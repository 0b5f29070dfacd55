// Order, hashing, maps and printing: everything that walks a term.
#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "test/support/catch.hpp"
#include "test/support/term_fixture.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/hash.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/literal_pool.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

struct Structures : TermFixture {
    Term closure(const Lambda& function, Term captured) {
        return make_closure(arena, function, {&captured, 1});
    }
    Term bitstring(std::uint8_t byte, std::size_t size) {
        return bits::from_view(arena, {&byte, 0, size});
    }
    Term with(Term base, Term key, Term value) { return map::put(arena, base, key, value); }

    // An atom with a hash of the test's choosing.
    Term forged_atom(std::string text, std::uint64_t text_hash) {
        forged.push_back({forged_texts.emplace_back(std::move(text)), text_hash});
        return Term::atom(std::bit_cast<std::uint64_t>(&forged.back()));
    }

    // One term of each kind and more, in the order of `<`.
    std::vector<Term> ascending() {
        const Term large = counting_map(40);
        return {big("-99999999999999999999"),
                real(-1.5),
                small(-1),
                real(0.5),
                real(0x1p53),
                small((1LL << 53) + 1),
                big("99999999999999999999"),
                real(1e20),
                atom(""),
                atom("a"),
                "ok"_atom,
                atom("z"),
                atom("é"),
                make_reference(arena, ReferenceId{1}, Term::from_size(random())),
                make_reference(arena, ReferenceId{2}),
                closure(first, small(1)),
                closure(first, small(2)),
                closure(second, small(0)),
                make_external_fun(arena, atom("a"), atom("z"), 1),
                make_external_fun(arena, atom("b"), atom("a"), 0),
                Term::port(1),
                Term::port(2),
                Pid(1, 0).term(),
                Pid(2, 0).term(),
                tuple({}),
                tuple({atom("z")}),
                tuple({small(1), small(2)}),
                tuple({small(2), small(1)}),
                map_of({}),
                map_of({{small(2), small(0)}}),
                map_of({{real(1), small(0)}}),
                map_of({{small(1), small(9)}, {small(2), small(0)}}),
                map_of({{small(1), small(0)}, {small(3), small(0)}}),
                large,
                with(large, small(40), small(9)),
                with(large, small(1), small(1)),
                with(counting_map(39), real(0), small(0)),
                counting_map(41),
                Term::nil(),
                arena.cons(small(1), small(2)),
                list({small(1)}),
                list({small(1), small(1)}),
                list({small(2)}),
                binary(""),
                bitstring(0, 1),
                bitstring(0, 8),
                binary(std::string(99, 'a')),
                binary(std::string(99, 'a') + 'b'),
                binary("b"),
                bitstring(0x80, 1)};
    }

    Lambda first{{"erlang"_atom, 1, 0}};
    Lambda second{{"erlang"_atom, 1, 7}};
    std::deque<std::string> forged_texts;
    std::deque<AtomEntry> forged;
};

TEST_CASE_METHOD(Structures, "terms are ordered as in Erlang, and hash alike when the same") {
    const std::vector<Term> left = ascending();
    const std::vector<Term> right = ascending();
    for (std::size_t i = 0; i < left.size(); ++i) {
        for (std::size_t j = 0; j < right.size(); ++j) {
            CAPTURE(to_string(left[i]), to_string(right[j]));
            REQUIRE((compare(left[i], right[j]) == (i <=> j)));
            REQUIRE((compare(tuple({left[i], right[j]}), tuple({right[j], left[i]})) == (i <=> j)));
            REQUIRE(std::is_eq(compare_keys(left[i], right[j])) == (i == j));
            REQUIRE(same(left[i], right[j]) == (i == j));
            REQUIRE((hash(left[i]) == hash(right[j])) == (i == j));
        }
    }
}

TEST_CASE_METHOD(Structures, "equal numbers of different kinds are told apart only as keys") {
    const Term large = counting_map(40);
    for (const auto& [a, b] : {std::pair{small(1), real(1)}, std::pair{real(-0.0), real(0.0)}}) {
        CHECK(std::is_eq(compare(list({a}), list({b}))));
        CHECK(std::is_lt(compare_keys(list({a}), list({b}))));
        CHECK_FALSE(same(a, b));
        for (const Term base : {map_of({}), large}) {
            CHECK(std::is_eq(compare(with(base, small(0), a), with(base, small(0), b))));
            CHECK(std::is_lt(compare(with(base, tuple({a}), a), with(base, tuple({b}), a))));
        }
    }
}

TEST_CASE_METHOD(Structures, "a hash depends on neither addresses nor representation") {
    AtomTable other;
    CHECK(hash(tuple({atom("word")})) == hash(tuple({other.intern("word")})));

    const Term cursor = bits::open(arena, binary("\x0f\xf0"));
    REQUIRE(bits::skip(cursor, small(4), {}));
    const Term copy = bits::from_view(arena, bits::view(cursor));
    CHECK(same(cursor, copy));
    CHECK(hash(cursor) == hash(copy));

    LiteralPool pool;
    const Term literal = pool.seal(map::from_entries(pool.arena(), map::entries(counting_map(99))));
    CHECK(same(literal, counting_map(99)));
    CHECK(hash(literal) == hash(counting_map(99)));
    CHECK(same(map::remove(arena, literal, small(99)), counting_map(98)));
    CHECK(same(literal, counting_map(99)));
}

// Two equal terms and a greater one that differs only at the bottom.
void check_deep(std::size_t depth, const std::function<Term(Term)>& wrap) {
    const auto nest = [&](Term term) {
        for (std::size_t i = 0; i < depth; ++i) term = wrap(term);
        return term;
    };
    const Term a = nest(Term::small(-2));
    const Term b = nest(Term::small(-2));
    const Term c = nest(Term::small(-1));
    CHECK(same(a, b));
    CHECK_FALSE(same(a, c));
    CHECK(std::is_eq(compare(a, b)));
    CHECK(std::is_lt(compare(a, c)));
    CHECK(hash(a) == hash(b));
    CHECK(hash(a) != hash(c));
    if (a.is_fun()) return;  // what a closure captures is not printed
    const std::string text = to_string(a);
    CHECK(text.size() > 2 * depth);
    CHECK((text.find("-2") != std::string::npos));
}

TEST_CASE_METHOD(Structures, "terms nested a million deep are compared, hashed and printed") {
    const std::vector<std::function<Term(Term)>> wrappers{
        [&](Term inner) { return tuple({inner, small(0)}); },
        [&](Term inner) { return arena.cons(inner, Term::nil()); },
        [&](Term inner) { return arena.cons(small(0), inner); },
        [&](Term inner) { return map_of({{small(0), inner}}); },
        [&](Term inner) { return map_of({{inner, small(0)}}); },
        [&](Term inner) { return closure(first, inner); },
    };
    check_deep(1'000'000, wrappers.at(GENERATE(0, 1, 2, 3, 4, 5)));
}

TEST_CASE_METHOD(Structures, "large maps nest through their keys and values without recursion") {
    // Each level has 33 entries, so this too is a million terms, and far more than a C++ stack of
    // sorts could hold.
    constexpr std::size_t depth = 30'000;
    const Term base = with(counting_map(map::max_flat_size), small(0), small(0));
    if (GENERATE(true, false)) {
        check_deep(depth, [&](Term inner) { return with(base, inner, small(0)); });
    } else {
        check_deep(depth, [&](Term inner) { return with(base, small(0), inner); });
    }
}

TEST_CASE_METHOD(Structures, "a large map that is a key among its like is sorted only once") {
    Term base = counting_map(32);
    for (int i = 0; i < 3; ++i)
        base = with(base, with(counting_map(35), small(-i), base), small(0));
    check_deep(40, [&](Term inner) { return with(base, inner, small(0)); });
}

TEST_CASE_METHOD(Structures, "maps agree with std::map, and their shape depends only on the keys") {
    const std::size_t key_count = GENERATE(8, 64, 600);
    // In key order. The atoms collide in groups.
    std::vector<Term> keys;
    for (std::size_t i = 0; i < key_count / 4; ++i) {
        keys.insert(keys.end(),
                    {Term::from_size(i), real(static_cast<double>(i)),
                     forged_atom(std::to_string(i), i % 5), tuple({Term::from_size(i)})});
    }
    std::ranges::sort(keys, [](Term a, Term b) { return std::is_lt(compare_keys(a, b)); });

    std::map<std::size_t, Term> model;
    Term actual = map::empty(arena);
    for (int round = 0; round < 3000; ++round) {
        const std::size_t index = below(keys.size());
        const Term key = keys[index];
        const bool present = model.contains(index);
        REQUIRE(map::get(actual, key) == (present ? model[index] : Term::none()));
        const Term updated = map::update(arena, actual, key, small(-1));
        REQUIRE(updated.is_value() == present);
        if (present) REQUIRE(map::get(updated, key) == small(-1));

        if (below(2) == 0) {
            actual = with(actual, key, model[index] = small(round));
        } else {
            const Term removed = map::remove(arena, actual, key);
            REQUIRE((removed != actual) == present);
            actual = removed;
            model.erase(index);
        }
        REQUIRE(map::size(actual) == model.size());
        REQUIRE(actual.is(Box::flat_map) == (model.size() <= map::max_flat_size));
        if (round % 10 != 0) continue;

        std::vector<map::Entry> expected;
        for (const auto& [at, value] : model) expected.push_back({keys[at], value});
        REQUIRE(std::ranges::equal(map::sorted_entries(actual), expected, [](auto a, auto b) {
            return a.key == b.key && a.value == b.value;
        }));
        // Every key twice, with the value that must lose first.
        std::vector<map::Entry> twice = expected;
        for (map::Entry& entry : twice) entry.value = Term::nil();
        std::shuffle(twice.begin(), twice.end(), random);
        twice.insert(twice.end(), expected.rbegin(), expected.rend());
        const Term rebuilt = map::from_entries(arena, twice);
        REQUIRE(same(actual, rebuilt));
        REQUIRE(hash(actual) == hash(rebuilt));
    }
}

TEST_CASE_METHOD(Structures, "updating a flat map shares its keys") {
    const Term before = counting_map(3);
    CHECK(with(before, small(2), small(7))[0] == before[0]);
}

TEST_CASE_METHOD(Structures, "a map keeps its count when its keys change under it") {
    const Term bytes = binary("0123456789");
    std::vector<Term> cursors;
    Term actual = map::empty(arena);
    for (int round = 0; round < 4000; ++round) {
        cursors.push_back(bits::open(arena, bytes));
        bits::skip(cursors.back(), Term::from_size(below(80)), {});
        actual = below(3) == 0 ? map::remove(arena, actual, cursors[below(cursors.size())])
                               : with(actual, cursors.back(), small(round));
        bits::skip(cursors[below(cursors.size())], Term::from_size(below(40)), {});
        if (round % 50 != 0) continue;
        REQUIRE(map::sorted_entries(actual).size() == map::size(actual));
        const Term last = with(actual, "ok"_atom, small(1));
        REQUIRE(std::is_lt(compare(with(actual, "ok"_atom, small(0)), last)));
    }
}

TEST_CASE_METHOD(Structures, "terms print as in Erlang") {
    const std::vector<std::pair<Term, std::string>> cases{
        {tuple({small(-1), tuple({}), Term::nil(), map_of({})}), "{-1,{},[],#{}}"},
        {list({atom("a@b_1"), atom("é"), atom("É"), atom("a×"), atom("")}),
         "[a@b_1,é,'É','a×','']"},
        {list({atom("maybe"), atom("end"), atom("a.b"), atom("Ā")}), "['maybe','end','a.b','Ā']"},
        {atom("\x01\x7f\x1b'\"\\\u0080"), R"('\001\d\e\'"\\\200')"},
        {list({small('"'), small('\''), small('\n'), small(255)}), R"("\"'\nÿ")"},
        {list({list({small(127)}), list({small(159)}), list({small(256)})}), "[[127],[159],[256]]"},
        {arena.cons(small('a'), small('b')), "[97|98]"},
        {tuple({binary(""), binary("a\n"), binary("a\x01")}), R"({<<>>,<<"a\n">>,<<97,1>>})"},
        {tuple({binary("zoë"), binary("zo\xeb")}), R"({<<"zoë"/utf8>>,<<"zoë">>})"},
        {tuple({binary("Ġ"), binary("é\xe9")}), R"({<<196,160>>,<<"Ã©é">>})"},
        {tuple({bitstring(0x20, 3), bits::part(arena, binary("a\x80"), 0, 9)}),
         "{<<1:3>>,<<97,1:1>>}"},
        {map_of({{atom("a"), small(1)}, {real(0.5), small(2)}, {small(1), small(3)}}),
         "#{1 => 3,0.5 => 2,a => 1}"},
        {list({real(100), real(1000), real(1200), real(123456)}), "[100.0,1.0e3,1.2e3,123456.0]"},
        {list({real(1e-4), real(1.2e-4), real(-0.0), real(5e-324)}),
         "[0.0001,1.2e-4,-0.0,5.0e-324]"},
        {list({real(0x1p53 - 1), real(0x1p53)}), "[9007199254740991.0,9.007199254740992e15]"},
        {real(-2.2250738585072014e-308), "-2.2250738585072014e-308"},
        {tuple({Pid(5, 2).term(), Term::port(3)}), "{<0.5.2>,#Port<0.3>}"},
        {make_reference(arena, ReferenceId{(2ULL << 32) + 9}), "#Ref<0.0.2.9>"},
        {closure(second, small(0)), "#Fun<erlang.7.0>"},
        {make_external_fun(arena, atom("m"), atom("F"), 1), "fun m:'F'/1"},
    };
    for (const auto& [term, expected] : cases) CHECK(to_string(term) == expected);
    CHECK(to_string(counting_map(40)).starts_with("#{1 => 0,2 => 0,3 => 0,4 => 0,"));
}

TEST_CASE_METHOD(Structures, "the limit on printing cuts between characters, and bounds the work") {
    CHECK(to_string(atom("éé"), 4) == "éé");
    CHECK(to_string(atom("éé"), 3) == "é...");
    CHECK(to_string(binary(std::string(1000, 'a')), 5) == "<<\"aa...");
    Term shared = small(0);
    for (int i = 0; i < 200; ++i) shared = tuple({shared, shared});
    std::string text;
    CHECK_FALSE(print(text, shared, 1000));
    CHECK(text.size() < 1010);
}

}  // namespace
}  // namespace joist
