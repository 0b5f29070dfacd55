#include "vm/interp/calls.hpp"

#include "vm/interp/dirty_calls.hpp"
#include "vm/interp/dirty_jobs.hpp"
#include "vm/interp/exceptions.hpp"
#include "vm/interp/native_calls.hpp"
#include "vm/interp/safe_points.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/native_api/registry.hpp"

namespace joist {
namespace {

// The natives that raise in the name of the function that calls them.
bool raises_for_caller(Term name, std::size_t arity) {
    if (name == "error"_atom) return arity >= 1 && arity <= 3;
    return (name == "exit"_atom || name == "throw"_atom) && arity == 1;
}

Term argument_list(Machine& machine, std::size_t arity) {
    return machine.active_heap().list(std::span(machine.x(), arity));
}

const Word* call_entry(Machine& machine, const CodeSite* site, const Word* entry) {
    push_frame_of_caller(machine, site);
    machine.take_reduction();
    return enter_function(machine, entry);
}

const Word* throw_badfun(Machine& machine, const CodeSite* site, Term fun) {
    return throw_at(machine, site,
                    {"error"_atom, machine.active_heap().tuple({"badfun"_atom, fun})});
}

bool needs_loading(Machine& machine, Term module) {
    return !is_native_module(atom_text(module)) &&
           machine.host().code().state_of(module) == CodeTable::State::absent;
}

void load_here(Machine& machine, const CodeSite* site, Term module) {
    machine.sampler().begin_work(site);
    machine.host().library().load(module);
    machine.sampler().end_work(StackEntry::Kind::loading, site, nullptr);
}

// A simulated run must not depend on which modules an earlier one left loaded.
bool loads_on_dirty_thread(Machine& machine) {
    return !machine.host().is_simulated && machine.has_other_work();
}

// Raises `badfun` if another version of the closure's module is loaded. If none is, the built-in
// module `code` loads one and tries again.
const Word* call_unloaded(Machine& machine, const CodeSite* site, Term closure, std::size_t arity) {
    const Term module = lambda_of(closure).module;
    if (is_native_module(atom_text(module)) || machine.host().code().module(module) != nullptr) {
        // Another process may have finished loading it just now.
        if (entry_of_closure(closure) != nullptr) return call_fun(machine, site, closure, arity);
        return throw_badfun(machine, site, closure);
    }
    std::ranges::copy(std::array{module, closure, argument_list(machine, arity)}, machine.x());
    const Term handler = machine.process().settings().error_handler;
    return call_named(machine, site,
                      handler == ProcessSettings{}.error_handler ? "code"_atom : handler,
                      "undefined_lambda"_atom, 3);
}

// For a function that has no entry, and so no stub at which the process could wait for its module.
const Word* load_and_call(Machine& machine, const CodeSite* site, Term module, Term name,
                          std::size_t arity) {
    if (!needs_loading(machine, module)) return call_loaded(machine, site, module, name, arity);
    if (!loads_on_dirty_thread(machine)) {
        load_here(machine, site, module);
        return call_loaded(machine, site, module, name, arity);
    }
    std::ranges::copy(std::array{module, name, argument_list(machine, arity)}, machine.x());
    push_frame_of_caller(machine, site);
    return load_on_dirty_thread(machine, module, stubs::call_loaded(), 3);
}

// Raises `undef`, unless the module has yet to run its `on_load`, or the process or the module has
// a function to handle such calls. Every module has module_info/0 and /1.
const Word* call_undefined(Machine& machine, const CodeSite* site, Term module, Term name,
                           std::size_t arity) {
    const Term arguments = argument_list(machine, arity);
    const auto handled_by = [&machine, site](Term handler, Term function,
                                             std::initializer_list<Term> passed) -> const Word* {
        if (needs_loading(machine, handler)) load_here(machine, site, handler);
        const Export* found = machine.find_export(handler, function, passed.size());
        if (found == nullptr || !(found->is_defined() || handler == "erlang"_atom)) return nullptr;
        std::ranges::copy(passed, machine.x());
        return found->entry.load(std::memory_order_acquire);
    };
    const CodeTable::State state = machine.host().code().state_of(module);
    const Term handler = machine.process().settings().error_handler;
    const Word* entry = nullptr;
    if (state == CodeTable::State::unfinished) {
        entry = handled_by("code"_atom, "apply_once_loaded"_atom, {module, name, arguments});
    } else if (name == "module_info"_atom && arity <= 1 &&
               (state == CodeTable::State::ready || is_native_module(atom_text(module)))) {
        entry = arity == 0
                    ? handled_by("erlang"_atom, "get_module_info"_atom, {module})
                    : handled_by("erlang"_atom, "get_module_info"_atom, {module, machine.x()[0]});
    } else if (handler != ProcessSettings{}.error_handler) {
        entry = handled_by(handler, "undefined_function"_atom, {module, name, arguments});
    } else if (state == CodeTable::State::ready) {
        // Another process may have finished loading it just now.
        const Export* late = machine.find_export(module, name, arity);
        entry = late != nullptr && late->is_defined()
                    ? late->entry.load(std::memory_order_acquire)
                    : handled_by(module, "$handle_undefined_function"_atom, {name, arguments});
    }
    if (entry != nullptr) return call_entry(machine, site, entry);
    // A tail call has left its function already.
    return throw_at(machine, site != nullptr && is_tail_call(*site) ? nullptr : site,
                    {"error"_atom, "undef"_atom},
                    machine.active_heap().tuple({module, name, arguments, Term::nil()}));
}

// Links a function that would hold a scheduler too long. No sweep frees the module meanwhile, since
// the process is frozen.
class LinkJob final : public DirtyJob {
public:
    explicit LinkJob(const Word* stub) : stub_(stub) { is_own_work = false; }

    void run(Machine& /*machine*/) override {
        const Function& function = function_of_stub(stub_);
        function.owner->deferred->link(function, DeferredCode::Patience::unlimited);
    }
    // The process handles its signals before it enters the stub again.
    const Word* resume(Machine& machine) override {
        return suspend(machine, Slice::End::yielded, stub_, function_of_stub(stub_).arity);
    }
    SampledWork work() const override {
        return {.resume = stub_, .kind = StackEntry::Kind::loading};
    }

private:
    const Word* stub_;
};

}  // namespace

const Word* call_fun(Machine& machine, const CodeSite* site, Term fun, std::size_t arity) {
    if (!fun.is_fun()) return throw_badfun(machine, site, fun);
    if (fun_arity(fun) != arity) {
        Arena& heap = machine.active_heap();
        const Term attempt = heap.tuple({fun, argument_list(machine, arity)});
        return throw_at(machine, site, {"error"_atom, heap.tuple({"badarity"_atom, attempt})});
    }
    if (fun.kind() == Box::external_fun) return call_named(machine, site, fun[0], fun[1], arity);
    const Word* entry = entry_of_closure(fun);
    if (entry == nullptr) [[unlikely]]
        return call_unloaded(machine, site, fun, arity);
    std::ranges::copy(closure_captured(fun), machine.x() + arity);
    return call_entry(machine, site, entry);
}

const Word* call_named(Machine& machine, const CodeSite* site, Term module, Term name,
                       std::size_t arity) {
    if (!module.is_atom() || !name.is_atom()) [[unlikely]] {
        return throw_in_name_of(machine, site, "apply"_atom,
                                std::array{module, name, argument_list(machine, arity)},
                                "badarg"_atom);
    }
    const Export* target = machine.find_export(module, name, arity);
    if (target == nullptr) [[unlikely]]
        return load_and_call(machine, site, module, name, arity);
    // As on BEAM, a function is in the trace of what it raises by name, even in its last call.
    if (module == "erlang"_atom && raises_for_caller(name, arity) && site != nullptr &&
        site->opcode != isa::Opcode::tail_fun) [[unlikely]] {
        const Native& native = *machine.worker().code().natives().find(module, name, arity);
        return run_native(machine, site, native, native.body, machine.x());
    }
    return call_entry(machine, site, target->entry.load(std::memory_order_acquire));
}

const Word* call_loaded(Machine& machine, const CodeSite* site, Term module, Term name,
                        std::size_t arity) {
    const Export* target = machine.find_export(module, name, arity);
    if (target == nullptr || !target->is_defined())
        return call_undefined(machine, site, module, name, arity);
    return call_entry(machine, site, target->entry.load(std::memory_order_acquire));
}

const Word* call_through_stub(Machine& machine, const Word* stub, const Export& target) {
    const bool was_sought =
        std::exchange(machine.process().dirty_job, DirtyJobKind::none) == DirtyJobKind::load_module;
    if (!was_sought && needs_loading(machine, target.module)) {
        if (loads_on_dirty_thread(machine))
            return load_on_dirty_thread(machine, target.module, stub, target.arity);
        load_here(machine, nullptr, target.module);
    }
    if (target.is_defined()) return target.entry.load(std::memory_order_acquire);
    return call_undefined(machine, nullptr, target.module, target.name, target.arity);
}

const Word* call_through_link_stub(Machine& machine, const Word* stub) {
    using Outcome = DeferredCode::Outcome;
    using Patience = DeferredCode::Patience;
    const Function& function = function_of_stub(stub);
    const Patience patience =
        loads_on_dirty_thread(machine) ? Patience::brief : Patience::unlimited;
    machine.sampler().begin_work(nullptr);
    const Outcome outcome = function.owner->deferred->link(function, patience);
    machine.sampler().end_work(StackEntry::Kind::loading, nullptr, stub);
    if (outcome == Outcome::linked) return function.entry.load(std::memory_order_acquire);
    if (outcome == Outcome::too_long) return freeze_for(machine, std::make_unique<LinkJob>(stub));
    const Term arguments = argument_list(machine, function.arity);
    return throw_at(
        machine, nullptr, {"error"_atom, "undef"_atom},
        machine.active_heap().tuple({function.module, function.name, arguments, Term::nil()}));
}

}  // namespace joist
