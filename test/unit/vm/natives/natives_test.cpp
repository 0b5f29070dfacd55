// What programs cannot show: yielding, extreme sizes, and terms or
// bytes that no well-behaved program makes.
#include <random>
#include <set>

#include "test/support/caller.hpp"
#include "test/support/catch.hpp"
#include "vm/natives/core_natives.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/external_decoder.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

using namespace std::string_literals;

const Lambda some_function{{"main"_atom, 2, 7}};

class Natives {
public:
    // `name` is module:function.
    test::Caller::Outcome call(std::string_view name, std::initializer_list<Term> arguments) {
        const std::size_t colon = name.find(':');
        const Native* native =
            core_natives().find(name.substr(0, colon), name.substr(colon + 1), arguments.size());
        if (native == nullptr) FAIL("no native " << name);
        return caller.call(*native, {arguments.begin(), arguments.size()});
    }
    Term value(std::string_view name, std::initializer_list<Term> arguments) {
        const auto outcome = call(name, arguments);
        if (outcome.raised) FAIL(name << " raised " << to_string(outcome.term, 200));
        return outcome.term;
    }
    std::string shown(std::string_view name, std::initializer_list<Term> arguments) {
        const auto outcome = call(name, arguments);
        return (outcome.raised ? "raises " : "") + to_string(outcome.term);
    }

    Term binary(std::string_view bytes) { return bits::from_bytes(heap, bytes); }
    Term atom(std::string_view text) { return caller.atoms().intern(text); }
    Term upto(std::size_t count) { return make_list(heap, count, Term::from_size); }
    Term map_of(std::size_t size) { return value("maps:from_keys", {upto(size), "ok"_atom}); }

    std::vector<Term> odd_terms() {
        const Term text = binary("a,b,,c" + std::string(100, 'x'));
        const Term pair = heap.tuple({Term::small(1), Term::small(2)});
        std::vector<Term> terms = {
            Term::nil(),
            heap.flonum(-0.0),
            heap.flonum(1e308),
            integer::parse(heap, std::string(400, '9')),
            integer::parse(heap, "-" + std::string(30, '9')),
            Pid(1, 2).term(),
            Term::port(3),
            make_identifier(heap, {Box::foreign_pid, {"ok"_atom, 1}, {1, 2}, 2}, default_node),
            make_identifier(heap, {Box::foreign_port, {"ok"_atom, 1}, {3}, 2}, default_node),
            make_identifier(heap, {Box::foreign_reference, {"ok"_atom, 1}, {4}, 3}, default_node),
            make_reference(heap, ReferenceId{4}, Term::small(5)),
            make_closure(heap, some_function, std::array{pair}),
            make_external_fun(heap, "erlang"_atom, "abs"_atom, 1),
            text,
            binary(""),
            binary(","),
            binary("12"),
            binary("\xe2\x82"),
            bits::part(heap, text, 3, 800),
            bits::part(heap, text, 0, 13),
            bits::open(heap, text),
            heap.tuple({}),
            pair,
            map_of(0),
            map_of(3),
            map_of(100),
            upto(40),
            byte_list(heap, "1.5e3"),
            byte_list(heap, "<0.1.2>"),
            heap.list({pair, pair}),
            heap.list({binary(","), binary("b,")}),
            heap.cons(Term::small(1), Term::small(2)),
            heap.cons(Term::small(0), map_of(100)),
            heap.list({heap.tuple({"scope"_atom, pair})}),
            heap.list({heap.tuple({"decimals"_atom, Term::small(Term::small_max)})}),
            heap.tuple({"bm"_atom, pair}),
            heap.tuple(
                {"ac"_atom, heap.tuple({binary(std::string(32, '\xff')), pair, text, binary("")})}),
            value("erlang:md5_init", {}),
            value("erlang:term_to_binary", {pair})};
        for (const std::int64_t n : {-1L, 0L, 1L, 2L, 3L, 16L, 255L, 256L})
            terms.push_back(Term::small(n));
        for (const std::int64_t n : {Term::small_min, Term::small_max})
            terms.push_back(Term::small(n));
        for (const char* name :
             {"true", "utf8", "latin1", "utf16", "little", "iterator", "env", "\xce\xb1"}) {
            terms.push_back(atom(name));
        }
        return terms;
    }

    test::Caller caller{10};
    Arena& heap = caller.heap();
};

bool is_known_reason(Term reason) {
    if (reason.is_tuple(2)) return reason[0] == "badmap"_atom || reason[0] == "badkey"_atom;
    return reason == "badarg"_atom || reason == "data_error"_atom || reason == "badarith"_atom ||
           reason == "system_limit"_atom || reason == "function_clause"_atom;
}

// lists:seq between two distant integers is right to go on until memory runs out.
bool is_endless(const Native& native, std::span<const Term> arguments) {
    const auto is_distant = [](Term n) { return n.is_small() && std::abs(n.small_value()) > 1000; };
    return native.name == "seq" && std::ranges::any_of(arguments, is_distant);
}

TEST_CASE_METHOD(Natives, "a native that only computes returns or raises, whatever it is given") {
    constexpr int calls_each = 1500;
    const std::vector<Term> terms = odd_terms();
    std::mt19937 random(1);
    for (const Native* native : core_natives().built_in()) {
        const bool needs_process =
            native->module == "erlang" && (native->name == "self" || native->name == "get");
        if (native->kind == NativeKind::effect || needs_process) continue;
        for (int i = 0; i < (native->arity < 2 ? calls_each / 4 : calls_each); ++i) {
            std::vector<Term> arguments(native->arity);
            for (Term& argument : arguments) argument = terms[random() % terms.size()];
            if (is_endless(*native, arguments)) continue;
            const auto [term, raised, yields] = caller.call(*native, arguments);
            const bool is_sound =
                term.is_value() && (raised ? is_known_reason(term) : !to_string(term, 50).empty());
            if (is_sound && (yields == 0 || native->kind != NativeKind::guard)) continue;
            FAIL(native->module << ":" << native->name << to_string(heap.list(arguments), 500));
        }
    }
}

TEST_CASE("no native is listed twice") {
    for (const Native* native : core_natives().built_in()) {
        if (core_natives().find(native->module, native->name, native->arity) != native)
            FAIL(native->name);
    }
}

TEST_CASE_METHOD(Natives, "natives that walk a long list yield, and still give the right answer") {
    constexpr std::size_t length = 10'000;
    const Term last = Term::from_size(length - 1);
    const Term list = upto(length);
    const Term reversed =
        make_list(heap, length, [](std::size_t i) { return Term::from_size(length - 1 - i); });
    const Term pairs = value("maps:to_list", {map_of(length)});
    const Term last_pair = value("lists:reverse", {pairs}).head();
    const auto check = [&](std::string_view name, std::initializer_list<Term> arguments,
                           Term expected) {
        INFO(name);
        const auto outcome = call(name, arguments);
        CHECK(outcome.yields > 0);
        CHECK(same(outcome.term, expected));
    };
    check("lists:reverse", {list}, reversed);
    check("lists:member", {last, list}, "true"_atom);
    check("lists:keyfind", {last_pair[0], Term::small(1), pairs}, last_pair);
    check("lists:keymember", {"ok"_atom, Term::small(1), pairs}, "false"_atom);
    check("lists:nth", {Term::from_size(length), list}, last);
    check("lists:seq", {Term::small(0), last}, list);
    check("lists:sum", {list}, Term::from_size(length * (length - 1) / 2));
    check("lists:sort", {reversed}, list);
    check("lists:sort", {value("erlang:++", {list, "ok"_atom})}, "function_clause"_atom);
}

TEST_CASE_METHOD(Natives, "lists:sort keeps equal elements in order across its runs") {
    std::mt19937 random(2);
    std::vector<Term> elements(10'000);
    for (Term& element : elements) {
        const auto n = static_cast<int>(random() % 20);
        element = random() % 2 == 0 ? Term::small(n) : heap.flonum(n);
    }
    const Term sorted = value("lists:sort", {heap.list(elements)});
    std::ranges::stable_sort(elements, [](Term a, Term b) { return compare(a, b) < 0; });
    CHECK(same(sorted, heap.list(elements)));
}

TEST_CASE_METHOD(Natives,
                 "an iterator yields the entries of maps:to_list, a small batch at a time") {
    const Term map = map_of(GENERATE(0, 1, 32, 33, 5000));
    ListBuilder seen(heap);
    std::size_t batch = 0;
    std::size_t largest_batch = 0;
    Term iterator =
        heap.cons(GENERATE(true, false) ? Term::small(0) : value("maps:keys", {map}), map);
    while (iterator != "none"_atom) {
        if (iterator.is_cons()) {
            iterator = value("erts_internal:map_next",
                             {iterator.head(), iterator.tail(), "iterator"_atom});
            batch = 0;
        } else {
            seen.add(heap.tuple({iterator[0], iterator[1]}));
            iterator = iterator[2];
            largest_batch = std::max(largest_batch, ++batch);
        }
    }
    const Term pairs = seen.finish();
    CHECK(largest_batch < 2 * map::max_flat_size);
    CHECK(proper_length(pairs) == map::size(map));
    CHECK(same(pairs, value("maps:to_list", {map})));
    CHECK(same(pairs, value("erts_internal:map_next", {Term::small(0), map, Term::nil()})));
    CHECK(same(value("maps:from_list", {pairs}), map));
}

TEST_CASE_METHOD(Natives, "a compiled pattern finds the leftmost needle, and the longest there") {
    std::mt19937 random(3);
    const auto word = [&](std::size_t length) {
        std::string text;
        while (text.size() < length) text += "ab\xff"[random() % 3];
        return text;
    };
    for (int round = 0; round < 500; ++round) {
        const std::string haystack = word(12);
        Term needles = Term::nil();
        std::set<std::pair<std::size_t, std::int64_t>> places;  // start, and negated length
        for (std::size_t count = 1 + random() % 6; count > 0; --count) {
            const std::string needle = word(1 + random() % 5);
            needles = heap.cons(binary(needle), needles);
            places.emplace(haystack.find(needle), -std::ssize(needle));
        }
        const auto [start, length] = *places.begin();
        const Term expected = start == std::string::npos
                                  ? "nomatch"_atom
                                  : heap.tuple({Term::from_size(start), Term::small(-length)});
        const Term pattern = value("binary:compile_pattern", {needles});
        REQUIRE(shown("binary:match", {binary(haystack), pattern}) == to_string(expected));
    }
}

TEST_CASE_METHOD(Natives, "terms a million deep are flattened, hashed, encoded and decoded") {
    constexpr std::size_t depth = 1'000'000;
    Term deep = binary("");
    for (std::size_t i = 0; i < depth; ++i) deep = heap.list({deep, Term::small('x')});
    const Term flat = binary(std::string(depth, 'x'));
    CHECK(same(value("erlang:iolist_to_binary", {deep}), flat));
    CHECK(same(value("unicode:characters_to_binary", {deep}), flat));
    CHECK(same(value("erlang:binary_to_term", {value("erlang:term_to_binary", {deep})}), deep));
    CHECK(shown("erlang:phash2", {deep}) == "83087170");
    CHECK(shown("erlang:phash", {deep, Term::small(1L << 32)}) == "81506113");
}

TEST_CASE_METHOD(Natives, "a result too large for a binary is refused before it is made") {
    const Term mebibyte = binary(std::string(1 << 20, 'x'));
    Term shared = mebibyte;
    for (int i = 0; i < 12; ++i) shared = heap.list({shared, shared});
    CHECK(shown("erlang:iolist_size", {shared}) == "4294967296");
    CHECK(shown("erlang:iolist_to_binary", {shared}) == "raises system_limit");
    CHECK(shown("erlang:term_to_binary", {shared}) == "raises system_limit");
    CHECK(shown("binary:copy", {mebibyte, Term::small(4096)}) == "raises system_limit");
}

TEST_CASE_METHOD(Natives, "every term but a closure survives the external format") {
    const Term compressed = heap.list({"compressed"_atom});
    for (const Term term : odd_terms()) {
        INFO(to_string(term, 200));
        const Term encoded = value("erlang:term_to_binary", {term});
        CHECK(value("erlang:external_size", {term}) == Term::from_size(byte_count(encoded)));
        for (const Term bytes : {encoded, value("erlang:term_to_binary", {term, compressed})}) {
            const Term decoded = call("erlang:binary_to_term", {bytes}).term;
            CHECK(same(decoded, term.is(Box::closure) ? "badarg"_atom : term));
            if (term.is_reference()) CHECK(reference_note(decoded) == reference_note(term));
        }
    }
}

TEST_CASE_METHOD(Natives, "the decoder says why it refuses its input") {
    const std::vector<std::pair<std::string, std::string_view>> cases = {
        {"", "the data ends inside a term"},
        {"j", "the version byte is missing"},
        {"\x83\x01", "a tag is unknown or out of place"},
        {"\x83l\xff\xff\xff\xffj", "a term claims more parts than the data holds"},
        {"\x83m\xff\xff\xff\xff", "the data ends inside a term"},
        {"\x83t\0\0\0\2jjjj"s, "a map has a key twice"},
        {"\x83w\1\xff", "an atom is not UTF-8"},
        {"\x83v\1\0"s + std::string(256, 'a'), "an atom is too long"},
        {"\x83\x46\x7f\xf0\0\0\0\0\0\0"s, "a float is not finite"},
        {"\x83M\0\0\0\1\x09x"s, "a bitstring has a wrong size"},
        {"\x83qjjj", "a fun does not name a module, a function and an arity"},
        {"\x83Z\0\6"s, "a reference has too many words"},
        {"\x83\x66w\1a\0\0\0\1\4"s, "a creation is too large for its tag"},
        {"\x83\x65w\1a\1\0\0\0\1"s, "a reference is too large for its tag"},
        {"\x83P\0\0\0\1xx"s, "a compressed term is damaged"},
        {"\x83P\x0f\0\0\0xx"s, "a compressed term claims more than its data can hold"},
        {"\x83P\x10\0\0\1"s + std::string(1 << 19, 'x'), "a term is past a limit of the system"},
    };
    for (const auto& [bytes, problem] : cases) {
        const external::Decoded decoded = external::decode(heap, caller.atoms(), bytes);
        CHECK_FALSE(decoded.term.is_value());
        CHECK(std::string(decoded.problem) == std::string(problem));
    }
}

TEST_CASE_METHOD(Natives, "damaged external terms are decoded or refused, and cut ones refused") {
    std::vector<Term> terms = odd_terms();
    std::erase_if(terms, [](Term term) { return term.is(Box::closure); });
    const std::string whole(Bytes(value("erlang:term_to_binary", {heap.list(terms)})).text());
    std::mt19937 random(4);
    for (int round = 0; round < 2000; ++round) {
        LooseArena arena;
        const std::size_t at = random() % whole.size();
        REQUIRE_FALSE(external::decode(arena, caller.atoms(), whole.substr(0, at)).term.is_value());
        std::string damaged = whole;
        damaged[at] = static_cast<char>(random());
        const external::Decoded decoded = external::decode(arena, caller.atoms(), damaged);
        REQUIRE(decoded.term.is_value() == decoded.problem.empty());
    }
}

}  // namespace
}  // namespace joist
