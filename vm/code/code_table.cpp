#include "vm/code/code_table.hpp"

#include <algorithm>
#include <mutex>

#include "vm/term/atom.hpp"

namespace joist {

Export& CodeTable::entry_locked(const Key& key) {
    const auto [position, is_new] = exports_.try_emplace(key);
    Export& entry = position->second;
    if (is_new) {
        static_cast<FunctionName&>(entry) = {key.module, key.name, key.arity, 0};
        entry.stub = {Word{.function = &entry}, Word{.handler = stub_}};
        entry.entry.store(&entry.stub[1], std::memory_order_release);
    }
    return entry;
}

const Export& CodeTable::entry(Term module, Term name, std::uint32_t arity) {
    const std::unique_lock lock(mutex_);
    return entry_locked({module, name, arity});
}

const Export* CodeTable::find(Term module, Term name, std::uint32_t arity) const {
    const std::shared_lock lock(mutex_);
    const auto found = exports_.find({module, name, arity});
    return found == exports_.end() ? nullptr : &found->second;
}

const Module* CodeTable::add(std::unique_ptr<Module> module) {
    const std::unique_lock lock(mutex_);
    const auto [position, is_new] = modules_.try_emplace(module->name.bits());
    if (!is_new) return nullptr;
    Slot& slot = position->second = {std::move(module), State::awaits_on_load};
    if (slot.module->on_load == nullptr) publish_locked(slot);
    return slot.module.get();
}

void CodeTable::publish_locked(Slot& slot) {
    slot.state = State::ready;
    for (const std::uint32_t index : slot.module->exports) {
        const Function& function = slot.module->functions[index];
        entry_locked({function.module, function.name, function.arity})
            .entry.store(function.entry, std::memory_order_release);
    }
}

CodeTable::State CodeTable::state_of(Term name) const {
    const std::shared_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    return found == modules_.end() ? State::absent : found->second.state;
}

const Module* CodeTable::added(Term name) const {
    const std::shared_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    return found == modules_.end() ? nullptr : found->second.module.get();
}

const Module* CodeTable::module(Term name) const {
    const std::shared_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    const bool is_ready = found != modules_.end() && found->second.state == State::ready;
    return is_ready ? found->second.module.get() : nullptr;
}

std::vector<const Module*> CodeTable::modules() const {
    const std::shared_lock lock(mutex_);
    std::vector<const Module*> ready;
    for (const auto& [name, slot] : modules_) {
        if (slot.state == State::ready) ready.push_back(slot.module.get());
    }
    std::ranges::sort(ready, {}, [](const Module* module) { return atom_text(module->name); });
    return ready;
}

const Function* CodeTable::begin_on_load(Term name) {
    has_begun_on_load_ = true;
    const std::unique_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    if (found == modules_.end() || found->second.state != State::awaits_on_load) return nullptr;
    found->second.state = State::in_on_load;
    return found->second.module->on_load;
}

void CodeTable::finish_on_load(Term name, bool has_succeeded) {
    const std::unique_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    if (found == modules_.end() || found->second.state != State::in_on_load) return;
    found->second.state = State::failed;
    if (has_succeeded) publish_locked(found->second);
}

}  // namespace joist
