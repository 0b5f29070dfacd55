// A tuple in a table. It belongs to whoever holds the lock of its stripe.
#pragma once

#include <memory>

#include "vm/heap/pages.hpp"
#include "vm/heap/stored_term.hpp"
#include "vm/term/effort.hpp"

namespace joist::ets {

struct Key {
    Term term;
    std::uint64_t hash;  // 0 in an ordered table
};

// The header of a block that also holds the tuple.
struct Object {
    struct Delete {
        void operator()(Object* object) const {
            while (object != nullptr) {
                release_handles(object->tuple.handles);
                ::operator delete(std::exchange(object, object->older));
            }
        }
    };
    // Owns the older ones too.
    using Owner = std::unique_ptr<Object, Delete>;

    Object* next_in_bucket = nullptr;
    Object* older = nullptr;  // in a bag, the one before it with the same key
    Key key{};
    FlatTerm tuple;

    // `key_hash` is that of the element at `key_index`.
    static Owner create(Copier& copier, Term tuple, std::size_t key_index, std::uint64_t key_hash) {
        const std::size_t words = tuple.is_on_heap() ? copier.measure({&tuple, 1}) : 0;
        Owner object(new (::operator new(sizeof(Object) + words * sizeof(Term))) Object);
        if (words >= long_work) prefer_huge_pages(object.get(), words * sizeof(Term));
        object->tuple =
            FlatTerm::write(copier, tuple, words, reinterpret_cast<Term*>(object.get() + 1));
        object->key = {object->tuple.term[key_index], key_hash};
        return object;
    }

    Term view() const { return tuple.term; }
    bool has_binaries() const { return tuple.handles != nullptr; }
    std::size_t words() const { return sizeof(Object) / sizeof(Term) + tuple.words; }
};

}  // namespace joist::ets
