// The modules of a VM, and an entry for every function that is called by name. Any thread may use
// it. Entries and modules last as long as the table.
#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <unordered_map>

#include "vm/code/module.hpp"

namespace joist {

struct Native;

// A call to another module goes through one of these, so it may be linked before that module is.
struct Export : FunctionName {
    std::atomic<const Word*> entry;
    // Where `entry` points while no module defines the function: an operation that runs the native
    // of that name, loads the module, or raises `undef`.
    std::array<Word, 2> stub;
    mutable std::atomic<const Native*> native;  // found on first use, or set for a plug-in

    bool is_defined() const { return entry.load(std::memory_order_acquire) != &stub[1]; }
};

class CodeTable {
public:
    explicit CodeTable(Handler stub, bool is_for_simulation = false)
        : stub_(stub), is_for_simulation_(is_for_simulation) {}

    // Its code then has a switch point before each operation on shared state.
    bool is_for_simulation() const { return is_for_simulation_; }

    // Makes the entry if there is none.
    const Export& entry(Term module, Term name, std::uint32_t arity);
    // Null if there is none.
    const Export* find(Term module, Term name, std::uint32_t arity) const;

    // Makes the module's exports callable, unless it has an `on_load` function to run first. Gives
    // null if a module of that name is there already.
    const Module* add(std::unique_ptr<Module> module);

    // As add(), but a module of that name becomes the old code. False if there is old code already.
    bool replace(std::unique_ptr<Module> module);
    // Makes the module old code, so that it can no longer be called by name. False as for
    // replace().
    bool remove(Term name);
    // Null if there is none.
    const Module* old_code(Term name) const;
    // It is no longer the old code, but it is not freed: any heap may hold its literals and funs.
    void purge(Term name);

    enum class State : std::uint8_t { absent, awaits_on_load, in_on_load, failed, ready };
    State state_of(Term name) const;
    // A program has done more than load modules from their files: it has run an `on_load` function,
    // or added, replaced or removed a module.
    bool has_been_changed() const { return has_been_changed_; }
    // Null if it is absent.
    const Module* added(Term name) const;
    // Null unless it is ready.
    const Module* module(Term name) const;
    // Those that are ready, in the order of their names.
    std::vector<const Module*> modules() const;

    // Gives the `on_load` function to one caller, who must then finish; to any other, null.
    const Function* begin_on_load(Term name);
    void finish_on_load(Term name, bool has_succeeded);

private:
    struct Key {
        Term module;
        Term name;
        std::uint32_t arity;

        bool operator==(const Key&) const = default;
    };
    struct KeyHash {
        std::size_t operator()(const Key& key) const {
            return (key.module.bits() * 31 + key.name.bits()) * 31 + key.arity;
        }
    };

    struct Slot {
        const Module* module = nullptr;
        const Module* old = nullptr;
        State state = State::absent;
    };

    Export& entry_locked(const Key& key);
    void install_locked(Slot& slot, std::unique_ptr<Module> module);
    void publish_locked(Slot& slot);
    void withdraw_locked(const Module& module);

    Handler stub_;
    bool is_for_simulation_;
    std::atomic<bool> has_been_changed_ = false;
    mutable std::shared_mutex mutex_;
    std::unordered_map<Key, Export, KeyHash> exports_;
    std::vector<std::unique_ptr<Module>> every_version_;
    std::unordered_map<std::uint64_t, Slot> modules_;  // by the name's bits
};

}  // namespace joist
