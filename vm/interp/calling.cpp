// Calls whose target is known only when they run, and the ways in which a native can end.
#include "vm/interp/execution.hpp"
#include "vm/interp/stubs.hpp"
#include "vm/native_api/registry.hpp"
#include "vm/signals/outgoing.hpp"
#include "vm/store/shared_state.hpp"

namespace joist {
namespace {

bool is_tail_call(const CodeSite& site) { return isa::info(site.opcode).has(isa::ends_flow); }

// The natives that raise in the name of the function that calls them.
bool raises_for_caller(Term name, std::size_t arity) {
    if (name == "error"_atom) return arity >= 1 && arity <= 3;
    return (name == "exit"_atom || name == "throw"_atom) && arity == 1;
}

}  // namespace

const Word* Machine::call(const CodeSite* site, const Word* entry) {
    if (site != nullptr && !is_tail_call(*site)) push_frame(*site);
    take_reduction();
    return enter(entry);
}

const Word* Machine::call_fun(const CodeSite* site, Term fun, std::size_t arity) {
    if (!fun.is_fun()) {
        return throw_at(site, {"error"_atom, active_heap_.tuple({"badfun"_atom, fun})});
    }
    if (fun_arity(fun) != arity) {
        const Term attempt =
            active_heap_.tuple({fun, active_heap_.list(std::span(x_).first(arity))});
        return throw_at(site, {"error"_atom, active_heap_.tuple({"badarity"_atom, attempt})});
    }
    if (fun.kind() == Box::external_fun) return call_named(site, fun[0], fun[1], arity);
    const Word* entry = entry_of_closure(fun);
    if (entry == nullptr) [[unlikely]]
        return call_unloaded(site, fun, arity);
    std::ranges::copy(closure_captured(fun), x_.begin() + static_cast<std::ptrdiff_t>(arity));
    return call(site, entry);
}

// Raises `badfun` if another version of the closure's module is loaded. If none is, the stand-in
// for `code` loads one and tries again.
const Word* Machine::call_unloaded(const CodeSite* site, Term closure, std::size_t arity) {
    const Term module = lambda_of(closure).module;
    if (is_native_module(atom_text(module)) || host_->code().module(module) != nullptr) {
        // Another process may have finished loading it just now.
        if (entry_of_closure(closure) != nullptr) return call_fun(site, closure, arity);
        return throw_at(site, {"error"_atom, active_heap_.tuple({"badfun"_atom, closure})});
    }
    x_[2] = active_heap_.list(std::span(x_).first(arity));
    x_[1] = closure;
    x_[0] = module;
    const Term handler = process_->settings().error_handler;
    return call_named(site, handler == Settings{}.error_handler ? "code"_atom : handler,
                      "undefined_lambda"_atom, 3);
}

const Word* Machine::call_named(const CodeSite* site, Term module, Term name, std::size_t arity) {
    if (!module.is_atom() || !name.is_atom()) [[unlikely]] {
        const Term attempt =
            active_heap_.list({module, name, active_heap_.list(std::span(x_).first(arity))});
        return throw_at(site, {"error"_atom, "badarg"_atom},
                        native_entry("erlang"_atom, "apply"_atom, attempt, Term::none()));
    }
    const Export* target = find_export(module, name, arity);
    if (target == nullptr) [[unlikely]]
        return load_and_call(site, module, name, arity);
    // As on BEAM, a function is in the trace of what it raises by name, even in its last call.
    if (module == "erlang"_atom && raises_for_caller(name, arity) && site != nullptr &&
        site->opcode != isa::Opcode::tail_fun) [[unlikely]] {
        const Native& native = *worker_->code().natives().find(module, name, arity);
        return run_native(site, native, native.body, x());
    }
    return call(site, target->entry.load(std::memory_order_acquire));
}

bool Machine::needs_loading(Term module) {
    return !is_native_module(atom_text(module)) &&
           host_->code().state_of(module) == CodeTable::State::absent;
}

// A simulated run must not depend on which modules an earlier one left loaded.
bool Machine::loads_on_dirty_thread() { return !host_->is_simulated && host_->has_other_work(); }

// For a function that has no entry, and so no stub at which the process could wait for its module.
const Word* Machine::load_and_call(const CodeSite* site, Term module, Term name,
                                   std::size_t arity) {
    if (!needs_loading(module)) return call_loaded(site, module, name, arity);
    if (!loads_on_dirty_thread()) {
        host_->library().load(module);
        return call_loaded(site, module, name, arity);
    }
    x_[2] = active_heap_.list(std::span(x_).first(arity));
    x_[1] = name;
    x_[0] = module;
    if (site != nullptr && !is_tail_call(*site)) push_frame(*site);
    return leave_for(DirtyJob::load_module, stubs::call_loaded(), 3);
}

const Word* Machine::call_loaded(const CodeSite* site, Term module, Term name, std::size_t arity) {
    const Export* target = find_export(module, name, arity);
    if (target == nullptr || !target->is_defined())
        return call_undefined(site, module, name, arity);
    return call(site, target->entry.load(std::memory_order_acquire));
}

const Word* general::call_loaded(Machine& machine, const Word* /*ip*/) {
    machine.process().dirty_job = DirtyJob::none;
    Term* x = machine.x();
    const Term module = x[0];
    const Term name = x[1];
    std::size_t arity = 0;
    for (Term rest = x[2]; rest.is_cons(); rest = rest.tail()) x[arity++] = rest.head();
    return machine.call_loaded(nullptr, module, name, arity);
}

// Makes no entry for a function that does not exist, since entries are never freed.
const Export* Machine::find_export(Term module, Term name, std::size_t arity) {
    const std::uint64_t mixed = (module.bits() + name.bits() * 3 + arity) * 0x9e3779b97f4a7c15;
    const Export*& cached = export_cache_[(mixed >> 40) % export_cache_size];
    if (cached != nullptr && cached->module == module && cached->name == name &&
        cached->arity == arity) [[likely]] {
        return cached;
    }
    CodeTable& code = worker_->code();
    const auto count = static_cast<std::uint32_t>(arity);
    const Export* found = code.find(module, name, count);
    if (found == nullptr && code.natives().find(module, name, arity) != nullptr) {
        found = &code.entry(module, name, count);
    }
    if (found != nullptr) cached = found;
    return found;
}

const Lambda* Machine::intern_lambda(const LambdaName& name) {
    const auto [lambda, is_new] = worker_->code().lambdas().intern(name);
    if (is_new) worker_->shared().retired_literals.note(LambdaTable::bytes_each);
    return lambda;
}

// Raises `undef`, unless the module has yet to run its `on_load`, or the process or the module has
// a function to handle such calls. Every module has module_info/0 and /1.
const Word* Machine::call_undefined(const CodeSite* site, Term module, Term name,
                                    std::size_t arity) {
    const Term arguments = active_heap_.list(std::span(x_).first(arity));
    const auto handled_by = [&](Term handler, Term function,
                                std::initializer_list<Term> passed) -> const Word* {
        if (needs_loading(handler)) host_->library().load(handler);
        const Export* found = find_export(handler, function, passed.size());
        if (found == nullptr || !(found->is_defined() || handler == "erlang"_atom)) return nullptr;
        std::ranges::copy(passed, x_.begin());
        return found->entry.load(std::memory_order_acquire);
    };
    const CodeTable::State state = host_->code().state_of(module);
    const Term handler = process_->settings().error_handler;
    const Word* entry = nullptr;
    if (state == CodeTable::State::unfinished) {
        entry = handled_by("code"_atom, "apply_once_loaded"_atom, {module, name, arguments});
    } else if (name == "module_info"_atom && arity <= 1 &&
               (state == CodeTable::State::ready || is_native_module(atom_text(module)))) {
        entry = arity == 0 ? handled_by("erlang"_atom, "get_module_info"_atom, {module})
                           : handled_by("erlang"_atom, "get_module_info"_atom, {module, x_[0]});
    } else if (handler != Settings{}.error_handler) {
        entry = handled_by(handler, "undefined_function"_atom, {module, name, arguments});
    } else if (state == CodeTable::State::ready) {
        // Another process may have finished loading it just now.
        const Export* late = find_export(module, name, arity);
        entry = late != nullptr && late->is_defined()
                    ? late->entry.load(std::memory_order_acquire)
                    : handled_by(module, "$handle_undefined_function"_atom, {name, arguments});
    }
    if (entry != nullptr) return call(site, entry);
    // A tail call has left its function already.
    return throw_at(site != nullptr && is_tail_call(*site) ? nullptr : site,
                    {"error"_atom, "undef"_atom},
                    active_heap_.tuple({module, name, arguments, Term::nil()}));
}

const Word* Machine::return_from_native() { return stubs::return_value(); }

const Word* Machine::finish_native(const CodeSite* site, const Native& native, Result result,
                                   Args args) {
    if (result.other() == Result::Other::stop) return exit_as_told(site);
    if (result.other() == Result::Other::raise) {
        return throw_from_native(site, native, args == x() ? args : nullptr);
    }
    if (result.other() == Result::Other::invoke) {
        copy_words(invoked_with_.data(), passed_, x());
        return call_fun(site, invoked_, passed_);
    }
    if (site != nullptr && !is_tail_call(*site)) push_frame(*site);
    if (result.other() == Result::Other::await) {
        x_[0] = disguise(&native);
        return suspend(Slice::End::waiting, stubs::await_reply(), 1);
    }
    if (result.other() == Result::Other::retry) {
        std::copy_n(args, passed_ = native.arity, x());
        resume_body_ = native.body;
        charge(steps_left());
    }
    const std::size_t live_x = prepare_to_resume(native);
    take_reduction();
    if (result.other() == Result::Other::sleep)
        return suspend(Slice::End::waiting, stubs::resume_native(), live_x);
    if (result.other() == Result::Other::offload && host_->has_other_work())
        return leave_for(DirtyJob::compute, stubs::resume_native(), live_x);
    return safe_point(stubs::resume_native(), live_x);
}

std::size_t Machine::prepare_to_resume(const Native& native) {
    std::copy_backward(x(), x() + passed_, x() + passed_ + resume_prefix);
    x_[0] = disguise(resume_body_);
    x_[1] = disguise(&native);
    return passed_ + resume_prefix;
}

const Word* general::resume_native(Machine& machine, const Word* /*ip*/) {
    const Term* x = machine.x();
    return machine.run_native(nullptr, *undisguise<const Native*>(x[1]),
                              undisguise<NativeBody>(x[0]), x + Machine::resume_prefix);
}

const Word* general::await_reply(Machine& machine, const Word* ip) {
    const Term reply = machine.take_reply();
    if (!reply.is_value()) return machine.suspend(Slice::End::waiting, ip, 1);
    machine.x()[0] = reply;
    return stubs::return_value();
}

const Word* general::enter_stub(Machine& machine, const Word* ip) {
    const auto& target = static_cast<const Export&>(*ip[-1].function);
    const Native* native = target.native.load(std::memory_order_relaxed);
    if (native == nullptr) {
        native = machine.worker().code().natives().find(target.module, target.name, target.arity);
        if (native != nullptr) target.native.store(native, std::memory_order_relaxed);
    }
    if (native != nullptr) {
        if (machine.host().is_simulated && is_on_shared_state(*native) &&
            machine.switches_at(ip, {nullptr, &target, {machine.x(), target.arity}})) [[unlikely]]
            return machine.suspend(Slice::End::yielded, ip, target.arity);
        return machine.run_native(nullptr, *native, native->body, machine.x());
    }

    const bool was_sought =
        std::exchange(machine.process().dirty_job, DirtyJob::none) == DirtyJob::load_module;
    if (!was_sought && machine.needs_loading(target.module)) {
        if (machine.loads_on_dirty_thread())
            return machine.leave_for(DirtyJob::load_module, ip, target.arity);
        machine.host().library().load(target.module);
    }
    if (target.is_defined()) return target.entry.load(std::memory_order_acquire);
    return machine.call_undefined(nullptr, target.module, target.name, target.arity);
}

}  // namespace joist
