// Flat maps with immediate keys.
#pragma once

#include "vm/interp/ops/structures.hpp"
#include "vm/term/map.hpp"

namespace joist::ops {

// The word of a flat map's box that holds the value of an immediate, or 0.
[[gnu::always_inline]] inline std::size_t place_of_key(Term map, Term key) {
    const Term* keys = map[0].words();
    for (std::size_t i = keys->header_size(); i != 0; --i) {
        if (keys[i] == key) return i + 1;
    }
    return 0;
}

// For an instruction that has an else label.
template <class D, class A, class K>
struct MapGet {
    static constexpr SlowPath slow = general::map_get;
    SiteRef site;
    Label otherwise;
    D d;
    A a;
    K key;

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term map = a.get(r);
        const Term wanted = key.get(r);
        // A constant key is immediate.
        if (!map.is(Box::flat_map) || (!std::is_same_v<K, C> && wanted.is_pointer()))
            return Flow::slow;
        const std::size_t place = place_of_key(map, wanted);
        if (place == 0) return r.jump(otherwise);
        d.set(r, map.words()[place]);
        return Flow::next;
    }
};

struct NewValue {
    Term key;
    S value;
};

// Updates keys that the map has already. A NewValue follows for each.
template <SlowPath Slow, class D, class A>
struct MapUpdate {
    static constexpr SlowPath slow = Slow;
    SiteRef site;
    std::uint32_t count;
    D d;
    A a;

    std::size_t tail_bytes() const { return count * sizeof(NewValue); }

    [[gnu::always_inline]] Flow run(HandlerState& r) const {
        const Term map = a.get(r);
        if (!map.is(Box::flat_map) || !copy_to_top(r, map)) return Flow::slow;
        S::prepare(r);
        for (const NewValue& change : std::span(tail_of<NewValue>(*this), count)) {
            const std::size_t place = place_of_key(map, change.key);
            if (place == 0) return Flow::slow;
            r.htop[place] = change.value.read(r);
        }
        d.set(r, Term::box_at(r.allocate(map.arity() + 1)));
        return Flow::next;
    }
};

}  // namespace joist::ops
