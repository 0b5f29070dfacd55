// Resources: objects of C++ that terms refer to, such as a zlib stream. A program sees one as a
// reference, which it may send and store like any other term. The object is destroyed when the
// last such term is collected, on whichever thread does that.
//
// Any process that has the reference can reach the object, so a resource that changes must guard
// itself against being used by two threads.
#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <typeinfo>

#include "vm/term/identity.hpp"

namespace joist {

class ResourceDirectory;

class Resource {
public:
    Resource() = default;
    Resource(const Resource&) = delete;
    Resource& operator=(const Resource&) = delete;
    // It must not throw, wait, or use any term.
    virtual ~Resource();

    // Says how much memory the object now holds. That counts towards the processes which refer to
    // it, and brings about a collection of `heap` as a binary of that size would.
    void set_held_bytes(Arena& heap, std::size_t bytes);

    // A new reference, which owns the object. `held_bytes` is as for set_held_bytes().
    static Term adopt(Arena& heap, ReferenceId id, std::unique_ptr<Resource> object,
                      std::size_t held_bytes);

    // Null unless the term refers to a resource of that type.
    template <std::derived_from<Resource> Type>
    static Type* in(Term term) {
        static_assert(std::is_final_v<Type>, "comparing types is much quicker than dynamic_cast");
        Resource* resource = any_in(term);
        return resource != nullptr && typeid(*resource) == typeid(Type)
                   ? static_cast<Type*>(resource)
                   : nullptr;
    }

private:
    friend class ResourceDirectory;
    friend struct SharedBytes;

    static Resource*& held_by(SharedBytes& home) {
        return *reinterpret_cast<Resource**>(home.data());
    }
    static Resource* any_in(Term term) {
        if (!term.is_reference() || !reference_note(term).is_box()) return nullptr;
        return held_by(*SharedHandle::of(reference_note(term))->bytes);
    }

    SharedBytes* home_ = nullptr;
    ReferenceId id_ = ReferenceId::none;
    std::shared_ptr<ResourceDirectory> directory_;  // once it is listed there
};

}  // namespace joist
