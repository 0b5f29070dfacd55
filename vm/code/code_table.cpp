#include "vm/code/code_table.hpp"

#include <algorithm>
#include <mutex>

#include "vm/assert.hpp"
#include "vm/term/atom.hpp"

namespace joist {
namespace {

// What a hash table spends on an item besides the item itself.
constexpr std::size_t node_bytes = 4 * sizeof(void*);

}  // namespace

Export& CodeTable::entry_locked(const Key& key) {
    JOIST_ASSERT(key.module.is_atom() && key.name.is_atom());
    const auto [position, is_new] = exports_.try_emplace(key);
    Export& entry = position->second;
    if (is_new) {
        static_cast<FunctionName&>(entry) = {key.module, key.name, key.arity, 0};
        entry.stub = {Word{.function = &entry}, Word{.handler = stubs_.undefined_export}};
        entry.entry.store(&entry.stub[1], std::memory_order_release);
        bytes_ += sizeof *position + node_bytes;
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

const FunctionName& CodeTable::lasting_name(const FunctionName& function) {
    const std::lock_guard lock(names_mutex_);
    const auto [position, is_new] =
        names_.try_emplace({function.module, function.name, function.arity}, function);
    if (is_new) bytes_ += sizeof *position + node_bytes;
    return position->second;
}

const CodeTable::Slot& CodeTable::slot_locked(Term name) const {
    static const Slot empty;
    const auto found = modules_.find(name.bits());
    return found == modules_.end() ? empty : found->second;
}

const Module* CodeTable::add(std::unique_ptr<Module> module) {
    const std::unique_lock lock(mutex_);
    Slot& slot = modules_[module->name.bits()];
    if (slot.current != nullptr || slot.unfinished != nullptr) return nullptr;
    const Module* installed = module.get();
    install_locked(slot, std::move(module));
    return installed;
}

CodeTable::Replaced CodeTable::replace(std::unique_ptr<Module> module) {
    has_been_changed_ = true;
    const std::unique_lock lock(mutex_);
    Slot& slot = modules_[module->name.bits()];
    if (slot.unfinished != nullptr) return Replaced::has_unfinished_on_load;
    if (slot.current != nullptr && slot.old != nullptr) return Replaced::has_old_code;
    install_locked(slot, std::move(module));
    return Replaced::yes;
}

void CodeTable::install_locked(Slot& slot, std::unique_ptr<Module> module) {
    JOIST_ASSERT(module->name.is_atom() && module->literals != nullptr);
    JOIST_ASSERT(slot.unfinished == nullptr);
    bytes_ += module->bytes();
    if (module->on_load == nullptr) return publish_locked(slot, std::move(module));
    slot.unfinished = std::move(module);
    slot.on_load = OnLoad::awaited;
    bind_lambdas(slot);
}

// The new entries go in first, so that a caller never finds a function of both versions missing.
void CodeTable::publish_locked(Slot& slot, std::unique_ptr<Module> module) {
    const Module* replaced = slot.current.get();
    JOIST_ASSERT(replaced == nullptr || slot.old == nullptr);
    if (replaced != nullptr) slot.old = std::move(slot.current);
    slot.current = std::move(module);
    slot.on_load = OnLoad::succeeded;
    bind_lambdas(slot);
    for (const std::uint32_t index : slot.current->exports) {
        const Function& function = slot.current->functions[index];
        JOIST_ASSERT(function.owner == slot.current.get() && function.entry != nullptr);
        entry_locked({function.module, function.name, function.arity})
            .entry.store(function.entry, std::memory_order_release);
    }
    if (replaced != nullptr) withdraw_locked(*replaced);
}

// Versions with the same checksum share their Lambdas, which run the current code if they can.
void CodeTable::bind_lambdas(const Slot& slot) {
    LambdaTable::Set bound;
    for (const Module* version : {slot.current.get(), slot.old.get(), slot.unfinished.get()}) {
        if (version == nullptr) continue;
        for (const Function& function : version->functions) {
            if (function.lambda != nullptr && bound.insert(function.lambda).second)
                function.lambda->entry.store(function.entry, std::memory_order_release);
        }
    }
}

bool CodeTable::remove(Term name) {
    has_been_changed_ = true;
    const std::unique_lock lock(mutex_);
    const Slot& seen = slot_locked(name);
    if (seen.current == nullptr || seen.current->is_sticky || seen.old != nullptr) return false;
    Slot& slot = modules_.at(name.bits());
    slot.old = std::move(slot.current);
    withdraw_locked(*slot.old);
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
    return slot_locked(name).old.get();
}

std::unique_ptr<Module> CodeTable::purge(Term name) {
    const std::unique_lock lock(mutex_);
    if (slot_locked(name).old == nullptr) return nullptr;
    Slot& slot = modules_.at(name.bits());
    return give_up_locked(slot, std::move(slot.old));
}

std::unique_ptr<Module> CodeTable::give_up_locked(Slot& slot, std::unique_ptr<Module> module) {
    JOIST_ASSERT(module != nullptr);
    bind_lambdas(slot);
    for (const Function& function : module->functions) {
        if (function.lambda != nullptr && function.lambda->entry.load() == function.entry)
            function.lambda->entry.store(nullptr);
    }
    if (const auto kept = kept_.find(module.get()); kept != kept_.end()) {
        kept->second = std::move(module);
        return nullptr;
    }
    JOIST_ASSERT(bytes_ >= module->bytes());
    bytes_ -= module->bytes();
    return module;
}

void CodeTable::replace_stub(Module& module, const Function& function, const Word* code,
                             std::size_t more_bytes) {
    JOIST_ASSERT(function.owner == &module && module.deferred != nullptr);
    const std::unique_lock lock(mutex_);
    const Word* const stub = function.entry.exchange(code);
    // Either may belong to another version of the module.
    const auto named = exports_.find({function.module, function.name, function.arity});
    if (named != exports_.end() && named->second.entry.load() == stub) named->second.entry = code;
    if (function.lambda != nullptr && function.lambda->entry.load() == stub)
        function.lambda->entry = code;

    module.count_bytes(more_bytes);
    const Slot& slot = slot_locked(module.name);
    if (slot.current.get() == &module || slot.old.get() == &module ||
        slot.unfinished.get() == &module || kept_.contains(&module))
        bytes_ += more_bytes;
}

void CodeTable::keep_present_modules() {
    const std::unique_lock lock(mutex_);
    for (const auto& [name, slot] : modules_) {
        for (const Module* version : {slot.current.get(), slot.unfinished.get()}) {
            if (version != nullptr) kept_.try_emplace(version);
        }
    }
}

CodeTable::State CodeTable::state_of(Term name) const {
    const std::shared_lock lock(mutex_);
    const Slot& slot = slot_locked(name);
    if (slot.current != nullptr) return State::ready;
    return slot.unfinished != nullptr ? State::unfinished : State::absent;
}

const Module* CodeTable::added(Term name) const {
    const std::shared_lock lock(mutex_);
    const Slot& slot = slot_locked(name);
    return slot.current != nullptr ? slot.current.get() : slot.unfinished.get();
}

const Module* CodeTable::module(Term name) const {
    const std::shared_lock lock(mutex_);
    return slot_locked(name).current.get();
}

std::vector<const Module*> CodeTable::modules() const {
    const std::shared_lock lock(mutex_);
    std::vector<const Module*> ready;
    for (const auto& [name, slot] : modules_) {
        if (slot.current != nullptr) ready.push_back(slot.current.get());
    }
    std::ranges::sort(ready, {}, [](const Module* module) { return atom_text(module->name); });
    return ready;
}

CodeTable::OnLoad CodeTable::on_load_of(Term name) const {
    const std::shared_lock lock(mutex_);
    return slot_locked(name).on_load;
}

const Function* CodeTable::begin_on_load(Term name) {
    has_been_changed_ = true;
    const std::unique_lock lock(mutex_);
    if (slot_locked(name).on_load != OnLoad::awaited) return nullptr;
    Slot& slot = modules_.at(name.bits());
    slot.on_load = OnLoad::running;
    JOIST_ASSERT(slot.unfinished != nullptr && slot.unfinished->on_load != nullptr);
    return slot.unfinished->on_load;
}

std::unique_ptr<Module> CodeTable::finish_on_load(Term name, bool has_succeeded) {
    const std::unique_lock lock(mutex_);
    if (slot_locked(name).on_load != OnLoad::running) return nullptr;
    Slot& slot = modules_.at(name.bits());
    JOIST_ASSERT(slot.unfinished != nullptr);
    if (has_succeeded) {
        publish_locked(slot, std::move(slot.unfinished));
        return nullptr;
    }
    slot.on_load = OnLoad::failed;
    return give_up_locked(slot, std::move(slot.unfinished));
}

}  // namespace joist
