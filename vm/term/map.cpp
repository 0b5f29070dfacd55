#include "vm/term/map.hpp"

#include <algorithm>
#include <array>

#include "vm/assert.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/copy_words.hpp"
#include "vm/term/trie.hpp"

namespace joist::map {
namespace {

bool is_flat(Term map) {
    JOIST_ASSERT(map.is_map());
    return map.kind() == Box::flat_map;
}

bool key_less(Term a, Term b) { return std::is_lt(compare_keys(a, b)); }

// The size of the map if the key is absent.
std::size_t flat_index(Term map, Term key) {
    const std::span<const Term> keys = flat_keys(map);
    std::size_t index = 0;
    if (key.is_immediate()) {
        while (index < keys.size() && keys[index] != key) ++index;
    } else if (key.is_tuple() && key.arity() != 0 && key.fields().back().is_immediate()) {
        // Records as keys usually differ at their end.
        const Term header = *key.words();
        const Term last = key.fields().back();
        const auto may_be_key = [=](Term other) {
            return other.is_box() && *other.words() == header &&
                   other.words()[header.header_size()] == last;
        };
        while (index < keys.size() && !(may_be_key(keys[index]) && same(keys[index], key))) ++index;
    } else {
        while (index < keys.size() && !same(keys[index], key)) ++index;
    }
    return index;
}

// A flat map whose keys and values are left to the caller.
Term allocate_flat(Arena& arena, std::size_t size) {
    const Term keys = arena.box(Box::tuple, size);
    const Term map = arena.box(Box::flat_map, 1 + size);
    map.fields()[0] = keys;
    return map;
}

// There are at most max_flat_size entries, in any order.
Term make_flat(Arena& arena, std::span<const Entry> entries) {
    JOIST_ASSERT(entries.size() <= max_flat_size);
    std::array<Entry, max_flat_size> sorted;
    Entry* end = sorted.data();
    for (const Entry& entry : entries) {
        const bool goes_last = end == sorted.data() || key_less(end[-1].key, entry.key);
        Entry* place = goes_last ? end
                                 : std::ranges::lower_bound(sorted.data(), end, entry.key, key_less,
                                                            &Entry::key);
        if (place == end || !same(place->key, entry.key)) {
            std::copy_backward(place, end, end + 1);
            ++end;
        }
        *place = entry;
    }
    const auto count = static_cast<std::size_t>(end - sorted.data());
    const Term map = allocate_flat(arena, count);
    for (std::size_t i = 0; i < count; ++i) {
        flat_keys(map)[i] = sorted[i].key;
        flat_values(map)[i] = sorted[i].value;
    }
    return map;
}

Term flatten_if_small(Arena& arena, Term map) {
    return size(map) > max_flat_size ? map : make_flat(arena, trie::entries(map));
}

Term flat_replace(Arena& arena, Term map, std::size_t index, Term value) {
    if (flat_values(map)[index] == value) return map;
    const Term result = arena.box(Box::flat_map, map.arity());
    std::ranges::copy(map.fields(), result.fields().begin());
    flat_values(result)[index] = value;
    return result;
}

void copy_with(std::span<const Term> from, std::size_t index, Term added, std::span<Term> to) {
    copy_words(from.data(), index, to.data());
    to[index] = added;
    copy_words(from.data() + index, from.size() - index, to.data() + index + 1);
}

void copy_without(std::span<const Term> from, std::size_t index, std::span<Term> to) {
    copy_words(from.data(), index, to.data());
    copy_words(from.data() + index + 1, to.size() - index, to.data() + index);
}

Term flat_add(Arena& arena, Term map, Term key, Term value) {
    const std::span<const Term> keys = flat_keys(map);
    if (keys.size() == max_flat_size) {
        std::vector<Entry> all = entries(map);
        all.push_back({key, value});
        return from_entries(arena, all);
    }
    const auto index =
        static_cast<std::size_t>(std::ranges::lower_bound(keys, key, key_less) - keys.begin());
    const Term result = allocate_flat(arena, keys.size() + 1);
    copy_with(keys, index, key, flat_keys(result));
    copy_with(flat_values(map), index, value, flat_values(result));
    return result;
}

}  // namespace

Term empty(Arena& arena) { return allocate_flat(arena, 0); }

Term from_entries(Arena& arena, std::span<const Entry> entries) {
    if (entries.size() <= max_flat_size) return make_flat(arena, entries);
    return flatten_if_small(arena, trie::from_entries(arena, entries));
}

Term get(Term map, Term key) {
    if (!is_flat(map)) return trie::get(map, key);
    const std::size_t index = flat_index(map, key);
    return index < size(map) ? flat_values(map)[index] : Term::none();
}

Term put(Arena& arena, Term map, Term key, Term value) {
    if (!is_flat(map)) return trie::put(arena, map, key, value);
    const std::size_t index = flat_index(map, key);
    return index < size(map) ? flat_replace(arena, map, index, value)
                             : flat_add(arena, map, key, value);
}

Term update(Arena& arena, Term map, Term key, Term value) {
    if (!is_flat(map)) return trie::update(arena, map, key, value);
    const std::size_t index = flat_index(map, key);
    return index < size(map) ? flat_replace(arena, map, index, value) : Term::none();
}

Term remove(Arena& arena, Term map, Term key) {
    if (!is_flat(map)) return flatten_if_small(arena, trie::remove(arena, map, key));
    const std::size_t index = flat_index(map, key);
    if (index == size(map)) return map;
    const Term result = allocate_flat(arena, size(map) - 1);
    copy_without(flat_keys(map), index, flat_keys(result));
    copy_without(flat_values(map), index, flat_values(result));
    return result;
}

std::vector<Entry> entries(Term map) {
    if (!is_flat(map)) return trie::entries(map);
    std::vector<Entry> result(size(map));
    for (std::size_t i = 0; i < result.size(); ++i) {
        result[i] = {flat_keys(map)[i], flat_values(map)[i]};
    }
    return result;
}

std::vector<Entry> sorted_entries(Term map) {
    std::vector<Entry> result = entries(map);
    if (!is_flat(map)) std::ranges::sort(result, key_less, &Entry::key);
    return result;
}

}  // namespace joist::map
