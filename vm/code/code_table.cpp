#include "vm/code/code_table.hpp"

#include <mutex>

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
    const auto [position, is_new] = modules_.try_emplace(module->name.bits(), std::move(module));
    if (!is_new) return nullptr;
    const Module& added = *position->second;
    for (const std::uint32_t index : added.exports) {
        const Function& function = added.functions[index];
        entry_locked({added.name, function.name, function.arity})
            .entry.store(function.entry, std::memory_order_release);
    }
    return &added;
}

bool CodeTable::has_module(Term name) const {
    const std::shared_lock lock(mutex_);
    return modules_.contains(name.bits());
}

}  // namespace joist
