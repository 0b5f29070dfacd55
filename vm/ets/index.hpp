// Finds the newest object of each key. One thread at a time may use an index.
//
// The keys have a fixed order, whatever is added or removed. A traversal therefore needs to keep
// only the last key that it saw, and never holds anything up.
#pragma once

#include <functional>
#include <vector>

#include "vm/ets/object.hpp"

namespace joist::ets {

enum class Direction : bool { forwards, backwards };

class Index {
public:
    virtual ~Index() = default;

    // Null if there is none.
    virtual Object* find(const Key& key) = 0;
    // Makes the object the newest of its key, and hands back the one that was.
    virtual Object::Owner put(const effort::Commit& commit, Object::Owner object) = 0;
    // Hands back the objects of the key. It may be abandoned until it has found them, and commits.
    virtual Object::Owner remove(Key key) = 0;
    // The first key past `key`, which need not be there, or the first of all if that is null.
    virtual Object* following(const Key* key, Direction direction) = 0;
    // As following() from the start, but may skip keys that `is_early`. Those come before the rest.
    virtual Object* first_not(const std::function<bool(Term)>& /*is_early*/, Direction direction) {
        return following(nullptr, direction);
    }
    // How many steps of rearranging it would take to add one more key.
    virtual std::size_t steps_to_add() const { return 0; }
    // Frees up to that many objects, of an index that is good for nothing else afterwards. Says
    // whether it is empty.
    virtual bool free_some(std::size_t most) = 0;
    // Adds the number of keys in each bucket, if it has buckets.
    virtual void measure_buckets(std::vector<std::size_t>& /*lengths*/) const {}
};

// Its order is the same in both directions.
std::unique_ptr<Index> make_hash_index();

// Its keys are in the order of `<`, so 1 and 1.0 are the same key.
std::unique_ptr<Index> make_ordered_index();

}  // namespace joist::ets
