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
    std::size_t collect(Generations generations = Generations::young) {
        return heap.collect(generations, roots.size());
    }

    BlockDepot depot;
    BlockCache blocks{depot};
    Heap state;
    ActiveHeap heap{*this};
    std::vector<Term> roots;
    int requests = 0;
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
