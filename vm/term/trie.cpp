// The functions here recurse once for each digit of a hash, so never more than 17 deep.
#include "vm/term/trie.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "vm/term/compare.hpp"
#include "vm/term/effort.hpp"
#include "vm/term/hash.hpp"

namespace joist::trie {
namespace {

// One bit for each slot.
using Bitmap = std::uint32_t;
constexpr Bitmap all_slots = (1U << slots) - 1;

// std::popcount is a library call unless the build assumes a newer processor than the baseline.
constexpr auto bits_in_byte = [] {
    std::array<std::uint8_t, 256> table{};
    for (unsigned i = 0; i < table.size(); ++i) table[i] = std::popcount(i);
    return table;
}();

std::size_t count(Bitmap bitmap) { return bits_in_byte[bitmap & 0xff] + bits_in_byte[bitmap >> 8]; }

Bitmap slot_of(std::uint64_t key_hash, unsigned depth) {
    return 1U << (key_hash << depth * digit_bits >> (64 - digit_bits));
}

struct Layout {
    Bitmap entries = 0;
    Bitmap children = 0;

    static Layout of(Term node) {
        const auto both = static_cast<Bitmap>(node[0].size_value());
        return {both & all_slots, both >> slots};
    }
    Term pack() const { return Term::from_size(entries | children << slots); }

    // Indexes of fields.
    std::size_t key_at(Bitmap slot) const { return 1 + 2 * count(entries & (slot - 1)); }
    std::size_t child_at(Bitmap slot) const {
        return 1 + 2 * count(entries) + count(children & (slot - 1));
    }
};

// Makes a node from pieces, in order. Every piece must exist before the builder does.
class NodeBuilder {
public:
    NodeBuilder(Arena& arena, Box kind, std::size_t size, Layout layout)
        : node_(arena.box(kind, size)), next_(node_.words() + 1) {
        add(layout.pack());
    }

    NodeBuilder& add(Term field) {
        *next_++ = field;
        return *this;
    }
    NodeBuilder& add(Entry entry) { return add(entry.key).add(entry.value); }
    NodeBuilder& copy(Term from, std::size_t first, std::size_t end) {
        next_ = std::copy(from.words() + 1 + first, from.words() + 1 + end, next_);
        return *this;
    }
    NodeBuilder& copy_rest(Term from, std::size_t first) { return copy(from, first, from.arity()); }
    Term node() const { return node_; }

private:
    Term node_;
    Term* next_;
};

Term with_field(Arena& arena, Term node, std::size_t index, Term field) {
    if (node[index] == field) return node;
    const std::size_t words = node.arity() + 1;
    Term* copy = arena.allocate(words);
    std::copy_n(node.words(), words, copy);
    copy[index + 1] = field;
    return Term::box_at(copy);
}

Term with_entry(Arena& arena, Term node, Layout layout, std::size_t at, Entry entry) {
    NodeBuilder builder(arena, node.kind(), node.arity() + 2, layout);
    return builder.copy(node, 1, at).add(entry).copy_rest(node, at).node();
}

Term without_entry(Arena& arena, Term node, Layout layout, std::size_t at) {
    NodeBuilder builder(arena, node.kind(), node.arity() - 2, layout);
    return builder.copy(node, 1, at).copy_rest(node, at + 2).node();
}

Term entry_to_child(Arena& arena, Term node, Bitmap slot, Term child) {
    const Layout old = Layout::of(node);
    const std::size_t from = old.key_at(slot);
    const std::size_t to = old.child_at(slot);
    NodeBuilder builder(arena, Box::trie_node, node.arity() - 1,
                        {old.entries ^ slot, old.children ^ slot});
    builder.copy(node, 1, from).copy(node, from + 2, to);
    return builder.add(child).copy_rest(node, to).node();
}

Term child_to_entry(Arena& arena, Term node, Bitmap slot, Entry entry) {
    const Layout old = Layout::of(node);
    const std::size_t from = old.child_at(slot);
    const std::size_t to = old.key_at(slot);
    NodeBuilder builder(arena, Box::trie_node, node.arity() + 1,
                        {old.entries ^ slot, old.children ^ slot});
    builder.copy(node, 1, to).add(entry);
    return builder.copy(node, to, from).copy_rest(node, from + 1).node();
}

// The field at which a key is, or would go, in a collision node.
struct Place {
    std::size_t at;
    bool found;
};

Place place_in_collision(Term node, Term key) {
    const std::span<const Entry> all = own_entries(node);
    const auto next = std::ranges::partition_point(
        all, [key](const Entry& entry) { return std::is_lt(compare_keys(entry.key, key)); });
    return {1 + 2 * static_cast<std::size_t>(next - all.begin()),
            next != all.end() && same(next->key, key)};
}

struct Hashed {
    std::uint64_t hash;
    Entry entry;
    std::size_t position = 0;  // among the entries given together
};

// Of entries with the same key, the one given last comes first.
bool in_trie_order(const Hashed& a, const Hashed& b) {
    if (a.hash != b.hash) return a.hash < b.hash;
    const std::strong_ordering order = compare_keys(a.entry.key, b.entry.key);
    return std::is_eq(order) ? a.position > b.position : std::is_lt(order);
}

// `items` are in trie order, and their hashes agree in the digits above `depth`.
Term build_node(Arena& arena, std::span<const Hashed> items, unsigned depth) {
    if (depth == collision_depth) {
        NodeBuilder builder(arena, Box::trie_collision, 1 + 2 * items.size(), {});
        for (const Hashed& item : items) builder.add(item.entry);
        return builder.node();
    }
    Layout layout;
    std::array<Entry, slots> own;
    std::array<Term, slots> below;
    while (!items.empty()) {
        const Bitmap slot = slot_of(items[0].hash, depth);
        std::size_t run = 1;
        while (run < items.size() && slot_of(items[run].hash, depth) == slot) ++run;
        if (run == 1) {
            own[count(layout.entries)] = items[0].entry;
            layout.entries |= slot;
        } else {
            below[count(layout.children)] = build_node(arena, items.first(run), depth + 1);
            layout.children |= slot;
        }
        items = items.subspan(run);
    }
    NodeBuilder builder(arena, Box::trie_node, layout.child_at(all_slots + 1), layout);
    for (const Entry& entry : std::span(own).first(count(layout.entries))) builder.add(entry);
    for (const Term child : std::span(below).first(count(layout.children))) builder.add(child);
    return builder.node();
}

// One put or update. Each step gives the new node, or none() if the key is absent and may not be
// added.
class Insertion {
public:
    Insertion(Arena& arena, Entry entry, bool may_add)
        : arena_(arena), item_{hash(entry.key), entry}, may_add_(may_add) {}

    std::uint64_t key_hash() const { return item_.hash; }
    bool added() const { return added_; }

    Term into(Term node, unsigned depth) {
        if (depth == collision_depth) return into_collision(node);
        const Layout layout = Layout::of(node);
        const Bitmap slot = slot_of(item_.hash, depth);
        if ((layout.children & slot) != 0) {
            const std::size_t at = layout.child_at(slot);
            const Term child = into(node[at], depth + 1);
            return child.is_value() ? with_field(arena_, node, at, child) : child;
        }
        const std::size_t at = layout.key_at(slot);
        const bool taken = (layout.entries & slot) != 0;
        if (taken && same(node[at], item_.entry.key)) return replace(node, at);
        if (!may_add_) return Term::none();
        added_ = true;
        if (taken) return entry_to_child(arena_, node, slot, pair({node[at], node[at + 1]}, depth));
        return with_entry(arena_, node, {layout.entries | slot, layout.children}, at, item_.entry);
    }

private:
    Term replace(Term node, std::size_t key_at) {
        return with_field(arena_, node, key_at + 1, item_.entry.value);
    }

    Term into_collision(Term node) {
        const Place place = place_in_collision(node, item_.entry.key);
        if (place.found) return replace(node, place.at);
        if (!may_add_) return Term::none();
        added_ = true;
        return with_entry(arena_, node, {}, place.at, item_.entry);
    }

    // The child that holds the new entry and the one whose slot it wanted.
    Term pair(Entry other, unsigned depth) {
        // A key that has changed need not hash to where it lies, so the digits above come from
        // ours.
        const std::uint64_t lower_digits = ~std::uint64_t{0} >> digit_bits >> depth * digit_bits;
        const std::uint64_t other_hash =
            (item_.hash & ~lower_digits) | (hash(other.key) & lower_digits);
        std::array<Hashed, 2> both{item_, Hashed{other_hash, other}};
        if (in_trie_order(both[1], both[0])) std::swap(both[0], both[1]);
        return build_node(arena_, both, depth + 1);
    }

    Arena& arena_;
    Hashed item_;
    bool may_add_;
    bool added_ = false;
};

// Gives none() if the key is absent.
Term remove_from(Arena& arena, Term node, Term key, std::uint64_t key_hash, unsigned depth) {
    if (depth == collision_depth) {
        const Place place = place_in_collision(node, key);
        return place.found ? without_entry(arena, node, {}, place.at) : Term::none();
    }
    const Layout layout = Layout::of(node);
    const Bitmap slot = slot_of(key_hash, depth);
    if ((layout.children & slot) == 0) {
        const std::size_t at = layout.key_at(slot);
        if ((layout.entries & slot) == 0 || !same(node[at], key)) return Term::none();
        return without_entry(arena, node, {layout.entries ^ slot, layout.children}, at);
    }
    const std::size_t at = layout.child_at(slot);
    const Term child = remove_from(arena, node[at], key, key_hash, depth + 1);
    if (!child.is_value()) return child;
    if (own_entries(child).size() == 1 && children(child).empty()) {
        return child_to_entry(arena, node, slot, own_entries(child)[0]);
    }
    return with_field(arena, node, at, child);
}

void collect(Term node, std::vector<Entry>& out) {
    const std::span<const Entry> own = own_entries(node);
    out.insert(out.end(), own.begin(), own.end());
    for (const Term child : children(node)) collect(child, out);
}

// The digest is the sum of the hashes, so it does not depend on the order of insertion.
Term make_trie(Arena& arena, std::size_t size, Term root_node, std::uint64_t digest) {
    const Term result = arena.box(Box::trie_map, 3);
    result.fields()[0] = Term::from_size(size);
    result.fields()[1] = root_node;
    result.fields()[2] = Term::from_size(digest);
    return result;
}

Term insert(Arena& arena, Term trie, Entry entry, bool may_add) {
    Insertion insertion(arena, entry, may_add);
    const Term node = insertion.into(root(trie), 0);
    if (!node.is_value()) return node;
    if (!insertion.added()) return with_field(arena, trie, 1, node);
    return make_trie(arena, map::size(trie) + 1, node,
                     key_digest(trie).size_value() + insertion.key_hash());
}

}  // namespace

std::span<const Term> children(Term node) {
    return node.fields().last(count(Layout::of(node).children));
}

std::span<const Entry> own_entries(Term node) {
    static_assert(sizeof(Entry) == 2 * sizeof(Term));
    return {reinterpret_cast<const Entry*>(node.fields().data() + 1),
            (node.arity() - 1 - children(node).size()) / 2};
}

Term from_entries(Arena& arena, std::span<const Entry> entries) {
    std::vector<Hashed> items;
    items.reserve(entries.size());
    for (const Entry& entry : entries) items.push_back({hash(entry.key), entry, items.size()});
    std::ranges::sort(items, [](const Hashed& a, const Hashed& b) { return in_trie_order(a, b); });
    const auto same_key = [](const Hashed& a, const Hashed& b) {
        return a.hash == b.hash && same(a.entry.key, b.entry.key);
    };
    items.erase(std::unique(items.begin(), items.end(), same_key), items.end());
    std::uint64_t digest = 0;
    for (const Hashed& item : items) digest += item.hash;
    return make_trie(arena, items.size(), build_node(arena, items, 0), digest);
}

Term get(Term trie, Term key) {
    const std::uint64_t key_hash = hash(key);
    Term node = root(trie);
    for (unsigned depth = 0; depth < collision_depth; ++depth) {
        const Layout layout = Layout::of(node);
        const Bitmap slot = slot_of(key_hash, depth);
        if ((layout.children & slot) == 0) {
            const std::size_t at = layout.key_at(slot);
            return (layout.entries & slot) != 0 && same(node[at], key) ? node[at + 1]
                                                                       : Term::none();
        }
        node = node[layout.child_at(slot)];
    }
    const Place place = place_in_collision(node, key);
    return place.found ? node[place.at + 1] : Term::none();
}

Term put(Arena& arena, Term trie, Term key, Term value) {
    return insert(arena, trie, {key, value}, true);
}

Term update(Arena& arena, Term trie, Term key, Term value) {
    return insert(arena, trie, {key, value}, false);
}

Term remove(Arena& arena, Term trie, Term key) {
    const std::uint64_t key_hash = hash(key);
    const Term node = remove_from(arena, root(trie), key, key_hash, 0);
    if (!node.is_value()) return trie;
    return make_trie(arena, map::size(trie) - 1, node, key_digest(trie).size_value() - key_hash);
}

std::vector<Entry> entries(Term trie) {
    constexpr std::size_t steps_per_entry = 4;
    effort::expect(steps_per_entry * map::size(trie));
    std::vector<Entry> result;
    result.reserve(map::size(trie));
    collect(root(trie), result);
    return result;
}

}  // namespace joist::trie
