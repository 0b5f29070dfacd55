#include "vm/term/resource.hpp"

#include "vm/term/resource_directory.hpp"

namespace joist {

void SharedBytes::destroy_resource() { delete Resource::held_by(*this); }

Resource::~Resource() {
    if (directory_ != nullptr) directory_->forget(id_);
}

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
    object->id_ = id;
    held_by(home) = object.release();
    held_by(home)->set_held_bytes(heap, held_bytes);
    return make_reference(heap, id, handle);
}

}  // namespace joist
