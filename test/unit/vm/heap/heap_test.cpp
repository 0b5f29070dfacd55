#include <cstring>
#include <random>
#include <set>

#include "test/support/catch.hpp"
#include "vm/heap/active_heap.hpp"
#include "vm/heap/copier.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/literal_pool.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

// A heap whose roots are a list.
struct Rooted final : Mutator {
    Rooted() { heap.attach(state, blocks); }
    ~Rooted() { heap.release(); }

    void request_safe_point() override { ++requests; }
    void trace_roots(Evacuator& evacuator, Generations /*generations*/) override {
        for (Term& root : roots) evacuator.root(root);
    }
    void trace_roots(Compactor& compactor) override {
        for (Term& root : roots) compactor.root(root);
        compactions += (is_marking = !is_marking) ? 1 : 0;
    }
    bool has_room_to_copy(std::size_t /*bytes*/) override { return has_room; }
    std::size_t collect(Generations generations = Generations::young) {
        return heap.collect(generations, roots.size());
    }

    BlockDepot depot;
    BlockCache blocks{depot};
    Heap state;
    ActiveHeap heap{*this};
    std::vector<Term> roots;
    int requests = 0;
    bool has_room = true;
    bool is_marking = false;
    int compactions = 0;
};

Term any_term(Arena& arena, std::span<const Term> parts, std::mt19937_64& random) {
    const auto part = [&] { return parts[random() % parts.size()]; };
    switch (random() % 7) {
    case 0: return arena.cons(part(), part());
    case 1: return arena.tuple({part(), Term::from_size(random() % 100)});
    case 2: return arena.tuple({});
    // The bits of these look like a pointer, and like a header.
    case 3: return arena.flonum(std::bit_cast<double>(0x4000000000000001 + random() % 2 * 14));
    case 4: return bits::from_bytes(arena, std::string(random() % 200, '\x0f'));
    case 5: return map::put(arena, map::empty(arena), Term::nil(), part());
    default: return Term::from_size(random() % 100);
    }
}

TEST_CASE("collections of either kind, parking and copying leave every root as it was") {
    std::mt19937_64 random(GENERATE(1, 2, 3));
    constexpr std::size_t shown_bytes = 300;
    Rooted rooted;
    Copier copier;
    rooted.roots.assign(20, Term::nil());
    std::vector<std::string> expected(20, "[]");

    for (int step = 0; step < 3000; ++step) {
        const std::size_t at = random() % rooted.roots.size();
        Term& root = rooted.roots[at];
        root = any_term(rooted.heap, rooted.roots, random);
        expected[at] = to_string(root, shown_bytes);
        if (random() % 8 == 0) {
            Term* to = rooted.heap.allocate(copier.measure({&root, 1}));
            rooted.heap.include(0, copier.write({&root, 1}, to));
        }
        if (random() % 16 == 0) {
            rooted.heap.detach();
            rooted.heap.attach(rooted.state, rooted.blocks);
        }
        if (random() % 32 != 0) continue;
        rooted.collect(random() % 8 == 0 ? Generations::all : Generations::young);
        for (std::size_t i = 0; i < expected.size(); ++i) {
            REQUIRE(to_string(rooted.roots[i], shown_bytes) == expected[i]);
        }
    }
    rooted.heap.release();
    CHECK(rooted.blocks.balance() == 0);
}

TEST_CASE("with no room to copy, a collection keeps the same terms, sharing and binaries") {
    std::mt19937_64 random(GENERATE(1, 2));
    constexpr std::size_t shown_bytes = 300;
    Rooted cramped;
    cramped.has_room = false;
    Rooted roomy;
    SharedBytes* bytes = SharedBytes::create(100, 0);
    const auto grow = [bytes](Rooted& rooted, std::mt19937_64 own) {
        rooted.roots.resize(20, Term::nil());
        // More terms than the compactor's stack holds: in one tuple, and nested to the left.
        std::vector<Term> wide;
        for (int step = 0; step < 40000; ++step) {
            wide.push_back(any_term(rooted.heap, rooted.roots, own));
            rooted.roots[2 + own() % 18] = wide.back();
            rooted.roots[1] = rooted.heap.cons(rooted.roots[1], rooted.heap.list({wide.back()}));
        }
        for (int i = 0; i < 2; ++i) bytes->retain();
        rooted.heap.hold(bytes);
        wide.push_back(rooted.heap.hold(bytes));
        rooted.roots[0] = rooted.heap.tuple(wide);
        return rooted.collect(Generations::all);
    };
    for (std::size_t round = 0; round < 3; ++round, random.discard(1)) {
        REQUIRE(grow(cramped, random) == grow(roomy, random));
        // Each heap keeps one handle from each round.
        CHECK(bytes->holders == 3 + 2 * round);
        for (std::size_t i = 0; i < 40000; i += 97) {
            REQUIRE(to_string(cramped.roots[0][i], shown_bytes) ==
                    to_string(roomy.roots[0][i], shown_bytes));
        }
    }
    CHECK(cramped.compactions == 3);
    cramped.heap.release();
    roomy.heap.release();
    CHECK(cramped.blocks.balance() == 0);
    CHECK(bytes->holders == 1);
    bytes->release();
}

#ifndef JOIST_ADDRESS_SANITIZER
TEST_CASE("after a sweep, the memory of free blocks serves another size, and the rest is intact") {
    BlockDepot depot;
    BlockCache blocks(depot);
    constexpr std::size_t count = 20000;
    std::vector<std::size_t*> small;
    for (std::size_t i = 0; i < count; ++i)
        small.push_back(new (blocks.allocate(64)) std::size_t(i));
    const auto is_kept = [](std::size_t i) { return i % 5000 == 0; };
    for (std::size_t i = 0; i < count; ++i) {
        if (!is_kept(i)) blocks.free(small[i], 64);
    }
    depot.sweep();

    const std::set<void*> before(small.begin(), small.end());
    std::set<void*> given;
    std::size_t reused = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t bytes = i < count / 2 ? 128 : 64;
        void* block = std::memset(blocks.allocate(bytes), 0xff, bytes);
        REQUIRE(given.insert(block).second);
        if (bytes == 128 && before.contains(block)) ++reused;
    }
    CHECK(reused > count / 8);
    for (std::size_t i = 0; i < count; i += 5000) CHECK(*small[i] == i);
}
#endif

TEST_CASE("a minor collection copies neither the old generation nor literals") {
    Rooted rooted;
    LiteralPool pool;
    const Term literal = pool.seal(pool.arena().tuple({Term::nil()}));
    rooted.roots = {rooted.heap.list(std::vector(1000, literal)), Term::nil()};
    CHECK(rooted.collect() == 2000);
    const Term old = rooted.roots[0];

    rooted.roots[1] = rooted.heap.tuple({old, literal});
    CHECK(rooted.collect() == 3);
    CHECK(rooted.roots[1][0] == old);
    CHECK(rooted.collect(Generations::all) == 2003);
    CHECK(rooted.roots[1][1] == literal);
    CHECK(rooted.roots[1][0] == rooted.roots[0]);
}

TEST_CASE("a full nursery asks for a safe point, and an empty heap holds no memory") {
    Rooted rooted;
    rooted.heap.allocate(100);
    CHECK(rooted.requests == 0);
    rooted.heap.allocate(rooted.state.nursery_words());
    CHECK(rooted.requests == 1);
    rooted.collect();
    CHECK(rooted.blocks.balance() == 0);
}

TEST_CASE("shared bytes are let go when their last term dies, young or old") {
    Rooted rooted;
    SharedBytes* bytes = SharedBytes::create(100, 0);
    for (int i = 0; i < 2; ++i) bytes->retain();
    rooted.heap.hold(bytes);
    rooted.roots = {rooted.heap.hold(bytes)};
    rooted.collect();
    CHECK(bytes->holders == 2);
    rooted.roots.clear();
    rooted.collect(Generations::all);
    CHECK(bytes->holders == 1);
    bytes->release();
}

TEST_CASE("a term with shared parts is copied at its real size, and left as it was") {
    LooseArena arena;
    Copier copier;
    Term original = arena.flonum(1.5);
    for (int level = 0; level < 60; ++level) {
        original =
            level % 2 == 0 ? arena.tuple({original, original}) : arena.cons(original, original);
    }
    const std::string before = to_string(original, 1000);
    Term copy = original;
    const std::size_t words = copier.measure({&copy, 1});
    REQUIRE(words == 2 + 30 * 3 + 30 * 2);
    CHECK(copier.write({&copy, 1}, arena.allocate(words)) == nullptr);
    CHECK(copy != original);
    CHECK(copy.head() == copy.tail());
    CHECK(to_string(copy, 1000) == before);
    CHECK(to_string(original, 1000) == before);
}

TEST_CASE("each size has the smallest class that holds it") {
    for (std::size_t bytes = 1; bytes < 20000; ++bytes) {
        const std::size_t index = size_class::of(bytes);
        if (size_class::bytes(index) < bytes ||
            (index > 0 && size_class::bytes(index - 1) >= bytes)) {
            FAIL(bytes << " bytes have class " << index);
        }
    }
    CHECK(BlockCache::rounded(257) == 384);
}

TEST_CASE("blocks that are freed to another cache are never given out twice") {
    BlockDepot depot;
    BlockCache maker(depot);
    BlockCache taker(depot);
    for (int round = 0; round < 3; ++round) {
        std::set<void*> held;
        for (int i = 0; i < 1000; ++i) held.insert((i % 8 == 0 ? taker : maker).allocate(48));
        CHECK(held.size() == 1000);
        for (void* block : held) taker.free(block, 48);
    }
    CHECK(maker.balance() + taker.balance() == 0);
}

}  // namespace
}  // namespace joist
