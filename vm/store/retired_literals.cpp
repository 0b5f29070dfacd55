#include "vm/store/retired_literals.hpp"

namespace joist {

void RetiredLiterals::add(std::unique_ptr<Module> module) {
    if (module == nullptr) return;
    const std::size_t bytes = module->bytes();
    add(LiteralArea{std::move(module), {}, bytes});
}

void RetiredLiterals::add(StoredTerm sealed) {
    if (sealed.words() != 0) add(LiteralArea::of(std::move(sealed)));
}

void RetiredLiterals::add(LiteralArea area) {
    const std::lock_guard lock(mutex_);
    bytes_ += area.bytes;
    note_locked(area.bytes);
    areas_.push_back(std::move(area));
}

void RetiredLiterals::note(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    note_locked(bytes);
}

void RetiredLiterals::note_locked(std::size_t bytes) {
    if ((fresh_bytes_ += bytes) >= sweep_at_bytes_) wants_sweep_ = true;
}

void RetiredLiterals::request_sweep() {
    const std::lock_guard lock(mutex_);
    is_requested_ = true;
    wants_sweep_ = true;
}

void RetiredLiterals::put_off_until(std::size_t fresh_bytes) {
    const std::lock_guard lock(mutex_);
    sweep_at_bytes_ = fresh_bytes;
    wants_sweep_ = is_requested_ || fresh_bytes_ >= sweep_at_bytes_;
}

std::vector<LiteralArea> RetiredLiterals::take_all() {
    const std::lock_guard lock(mutex_);
    bytes_ = 0;
    fresh_bytes_ = 0;
    sweep_at_bytes_ = least_swept_bytes;
    is_requested_ = false;
    wants_sweep_ = false;
    return std::exchange(areas_, {});
}

void RetiredLiterals::put_back(std::vector<LiteralArea> areas) {
    const std::lock_guard lock(mutex_);
    for (const LiteralArea& area : areas) bytes_ += area.bytes;
    areas_.swap(areas);
    for (LiteralArea& newer : areas) areas_.push_back(std::move(newer));
}

}  // namespace joist
