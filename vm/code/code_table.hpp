// The modules of a VM, and an entry for every function that is called by name. Any thread may use
// it. Entries last as long as the table. A module that it gives up is freed only by a LiteralSweep,
// so a scheduler may use a pointer to one for the rest of its step.
#pragma once

#include <atomic>
#include <memory>
#include <shared_mutex>
#include <unordered_map>

#include "vm/code/debug_hooks.hpp"
#include "vm/code/lambda_table.hpp"
#include "vm/code/module.hpp"

namespace joist {

struct Native;
class NativeRegistry;

// A call to another module goes through one of these, so it may be linked before that module is.
struct Export : FunctionName {
    std::atomic<const Word*> entry;
    // Where `entry` points while no module defines the function: an operation that runs the native
    // of that name, loads the module, or raises `undef`.
    std::array<Word, 2> stub;
    mutable std::atomic<const Native*> native;  // found when linked, or on first use

    bool is_defined() const { return entry.load(std::memory_order_acquire) != &stub[1]; }
};

class CodeTable {
public:
    CodeTable(InterpreterStubs stubs, std::shared_ptr<NativeRegistry> natives,
              bool is_for_simulation = false)
        : stubs_(stubs), natives_(std::move(natives)), is_for_simulation_(is_for_simulation) {}

    const InterpreterStubs& stubs() const { return stubs_; }

    // If so, the linker puts a switch point before each operation on shared state: a place where
    // the simulator may end the slice.
    bool is_for_simulation() const { return is_for_simulation_; }

    const DebugHooks& debug_hooks() const { return debug_hooks_; }
    void set_debug_hooks(DebugHooks hooks) { debug_hooks_ = hooks; }

    // A native wins over a module's function of the same name.
    NativeRegistry& natives() { return *natives_; }

    // The export entry for a function, which is made if there is none yet.
    const Export& entry(Term module, Term name, std::uint32_t arity);
    // As entry(), but gives null instead of making one.
    const Export* find(Term module, Term name, std::uint32_t arity) const;

    // A copy of the name that lasts as long as the table, even after the module is purged. All
    // versions of a function share one.
    const FunctionName& lasting_name(const FunctionName& function);
    LambdaTable& lambdas() { return lambdas_; }

    // Makes the module's exports callable, unless it has an `on_load` function to run first. Gives
    // null if a module of that name is there already.
    const Module* add(std::unique_ptr<Module> module);

    enum class Replaced : std::uint8_t { yes, has_old_code, has_unfinished_on_load };
    // As add(), but a module of that name becomes the old code: at once, or else when the new
    // version's `on_load` function has succeeded.
    Replaced replace(std::unique_ptr<Module> module);
    // Makes the module old code, so that it can no longer be called by name. False if it is not
    // ready, is sticky, or has old code already.
    bool remove(Term name);
    // The module's old version, or null if it has none.
    const Module* old_code(Term name) const;
    // Gives up the old code, if any, whose funs then no longer run. Terms and stacks may still
    // point into it, so the caller must pass it to RetiredLiterals.
    [[nodiscard]] std::unique_ptr<Module> purge(Term name);
    // Makes sure that the modules which are loaded now are never freed, even if they are purged. It
    // is for a caller that keeps pointers into them.
    void keep_present_modules();

    // For a function of `module` that has been linked late: puts its code in the place of its stub,
    // and counts that many more bytes for the module. The module may have been given up by now.
    void replace_stub(Module& module, const Function& function, const Word* code,
                      std::size_t more_bytes);

    // A module is ready while any version of it can be called by name.
    enum class State : std::uint8_t { absent, unfinished, ready };
    State state_of(Term name) const;
    // Whether a program has done more than load modules from their files: it has run an `on_load`
    // function, or added, replaced or removed a module.
    bool has_been_changed() const { return has_been_changed_; }
    // The current version of the module, or else one whose `on_load` function has yet to finish.
    // Null if there is neither.
    const Module* added(Term name) const;
    // The current version of the module, or null unless it is ready.
    const Module* module(Term name) const;
    // The modules that are ready, in the order of their names.
    std::vector<const Module*> modules() const;

    // How far the `on_load` function of the module's latest version has got. A version without such
    // a function counts as having succeeded.
    enum class OnLoad : std::uint8_t { awaited, running, succeeded, failed };
    OnLoad on_load_of(Term name) const;
    // Gives the `on_load` function to the first caller, who must run it and then call
    // finish_on_load(). Any other caller gets null.
    const Function* begin_on_load(Term name);
    // On success, makes the version current and gives null. On failure, gives the version up, as
    // purge() does.
    [[nodiscard]] std::unique_ptr<Module> finish_on_load(Term name, bool has_succeeded);

    // The memory taken by the modules with their literals, and by the table's own records. It takes
    // no lock.
    std::size_t bytes() const { return bytes_.load(std::memory_order_relaxed) + lambdas_.bytes(); }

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
        std::unique_ptr<Module> current;
        std::unique_ptr<Module> old;
        std::unique_ptr<Module> unfinished;  // until its `on_load` function has run
        OnLoad on_load = OnLoad::failed;
    };

    const Slot& slot_locked(Term name) const;
    Export& entry_locked(const Key& key);
    void install_locked(Slot& slot, std::unique_ptr<Module> module);
    void publish_locked(Slot& slot, std::unique_ptr<Module> module);
    void withdraw_locked(const Module& module);
    static void bind_lambdas(const Slot& slot);
    std::unique_ptr<Module> give_up_locked(Slot& slot, std::unique_ptr<Module> module);

    InterpreterStubs stubs_;
    std::shared_ptr<NativeRegistry> natives_;
    bool is_for_simulation_;
    DebugHooks debug_hooks_;
    std::atomic<bool> has_been_changed_ = false;
    std::atomic<std::size_t> bytes_ = 0;
    LambdaTable lambdas_;  // before the modules, which hold its Lambdas
    std::mutex names_mutex_;
    std::unordered_map<Key, FunctionName, KeyHash> names_;
    mutable std::shared_mutex mutex_;
    std::unordered_map<Key, Export, KeyHash> exports_;
    std::unordered_map<std::uint64_t, Slot> modules_;                  // by the name's bits
    std::unordered_map<const Module*, std::unique_ptr<Module>> kept_;  // null while in a slot
};

}  // namespace joist
