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
    Slot& slot = modules_[module->name.bits()];
    if (slot.module != nullptr) return nullptr;
    install_locked(slot, std::move(module));
    return slot.module;
}

void CodeTable::install_locked(Slot& slot, std::unique_ptr<Module> module) {
    slot.module = every_version_.emplace_back(std::move(module)).get();
    slot.state = State::awaits_on_load;
    if (slot.module->on_load == nullptr) publish_locked(slot);
}

// The new entries go in first, so that a caller never finds a function of both versions missing.
bool CodeTable::replace(std::unique_ptr<Module> module) {
    has_been_changed_ = true;
    const std::unique_lock lock(mutex_);
    Slot& slot = modules_[module->name.bits()];
    const Module* replaced = slot.state == State::ready ? slot.module : nullptr;
    if (replaced != nullptr && slot.old != nullptr) return false;
    install_locked(slot, std::move(module));
    if (replaced != nullptr) withdraw_locked(*(slot.old = replaced));
    return true;
}

bool CodeTable::remove(Term name) {
    has_been_changed_ = true;
    const std::unique_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    if (found == modules_.end() || found->second.state != State::ready ||
        found->second.old != nullptr)
        return false;
    found->second = {.old = found->second.module};
    withdraw_locked(*found->second.old);
    return true;
}

void CodeTable::withdraw_locked(const Module& module) {
    for (const std::uint32_t index : module.exports) {
        const Function& function = module.functions[index];
        Export& entry = entry_locked({function.module, function.name, function.arity});
        if (entry.entry.load() == function.entry)
            entry.entry.store(&entry.stub[1], std::memory_order_release);
    }
}

const Module* CodeTable::old_code(Term name) const {
    const std::shared_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    return found == modules_.end() ? nullptr : found->second.old;
}

void CodeTable::purge(Term name) {
    const std::unique_lock lock(mutex_);
    if (const auto found = modules_.find(name.bits()); found != modules_.end())
        found->second.old = nullptr;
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
    return found == modules_.end() ? nullptr : found->second.module;
}

const Module* CodeTable::module(Term name) const {
    const std::shared_lock lock(mutex_);
    const auto found = modules_.find(name.bits());
    const bool is_ready = found != modules_.end() && found->second.state == State::ready;
    return is_ready ? found->second.module : nullptr;
}

std::vector<const Module*> CodeTable::modules() const {
    const std::shared_lock lock(mutex_);
    std::vector<const Module*> ready;
    for (const auto& [name, slot] : modules_) {
        if (slot.state == State::ready) ready.push_back(slot.module);
    }
    std::ranges::sort(ready, {}, [](const Module* module) { return atom_text(module->name); });
    return ready;
}

const Function* CodeTable::begin_on_load(Term name) {
    has_been_changed_ = true;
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
