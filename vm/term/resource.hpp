// Resources: objects of C++ that terms refer to, such as a zlib stream. A program sees one as a
// reference, which it may send and store like any other term. The object is destroyed when the
// last such term is collected, on whichever thread does that.
//
// Any process that has the reference can reach the object, so a resource that changes must guard
// itself against being used by two threads.
#pragma once

#include <concepts>
#include <memory>

#include "vm/term/identity.hpp"

namespace joist {

class Resource {
public:
    Resource() = default;
    Resource(const Resource&) = delete;
    Resource& operator=(const Resource&) = delete;
    // It must not throw, wait, or use any term.
    virtual ~Resource() = default;

    // Says how much memory the object now holds. That counts towards the processes which refer to
    // it, and brings about a collection of `heap` as a binary of that size would.
    void set_held_bytes(Arena& heap, std::size_t bytes);

    // A new reference, which owns the object. `held_bytes` is as for set_held_bytes().
    static Term adopt(Arena& heap, ReferenceId id, std::unique_ptr<Resource> object,
                      std::size_t held_bytes);

    // Null unless the term refers to a resource of that type.
    template <std::derived_from<Resource> Type>
    static Type* in(Term term) {
        return dynamic_cast<Type*>(any_in(term));
    }

private:
    static Resource* any_in(Term term);

    SharedBytes* home_ = nullptr;
};

}  // namespace joist
