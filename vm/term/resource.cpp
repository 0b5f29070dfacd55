#include "vm/term/resource.hpp"

namespace joist {
namespace {

Resource*& resource_held_by(SharedBytes& home) {
    return *reinterpret_cast<Resource**>(home.data());
}

}  // namespace

void SharedBytes::destroy_resource() { delete resource_held_by(*this); }

void Resource::set_held_bytes(Arena& heap, std::size_t bytes) {
    const std::size_t before = home_->capacity.exchange(bytes, std::memory_order_relaxed);
    if (home_->ledger != nullptr)
        bytes > before ? home_->ledger->add(bytes - before)
                       : home_->ledger->subtract(before - bytes);
    if (bytes > before) heap.note_shared(bytes - before);
}

Term Resource::adopt(Arena& heap, ReferenceId id, std::unique_ptr<Resource> object,
                     std::size_t held_bytes) {
    const Term handle = heap.new_shared(sizeof(Resource*), 0);
    SharedBytes& home = *SharedHandle::of(handle)->bytes;
    home.used_bits.store(SharedBytes::resource_mark, std::memory_order_relaxed);
    object->home_ = &home;
    resource_held_by(home) = object.release();
    resource_held_by(home)->set_held_bytes(heap, held_bytes);
    return make_reference(heap, id, handle);
}

Resource* Resource::any_in(Term term) {
    if (!term.is(Box::reference) || !reference_note(term).is(Box::shared_handle)) return nullptr;
    SharedBytes& home = *SharedHandle::of(reference_note(term))->bytes;
    return home.is_resource() ? resource_held_by(home) : nullptr;
}

}  // namespace joist
