// What the general form of an instruction sees, and how one that may be abandoned is run. For the
// thread that runs the process.
#pragma once

#include "vm/interp/exceptions.hpp"
#include "vm/interp/machine.hpp"
#include "vm/interp/restart.hpp"

namespace joist {

// The first operand of every operation that has a general form.
struct SiteRef {
    std::int32_t offset;  // in bytes from the operation
};

inline const CodeSite& site_of(const Word* operation) {
    return *at_offset<CodeSite>(operation, at_offset<SiteRef>(operation + 1, 0)->offset);
}

// One instruction, being run in its general form. It can read operands and allocate, and it ends by
// giving a value, branching or raising. It offers no other effect, so a form that is given nothing
// else is restartable.
class Execution {
public:
    Execution(Machine& machine, const Word* ip) : machine_(machine), ip_(ip), site_(site_of(ip)) {}

    const Word* ip() const { return ip_; }
    const Registers& registers() const { return machine_.registers(); }
    void charge(std::size_t steps) const { machine_.charge(steps); }
    const CodeSite& site() const { return site_; }
    Arena& heap() const { return machine_.active_heap(); }
    std::size_t count() const { return site_.operand_count; }
    const isa::Operand& operand(std::size_t index) const {
        JOIST_ASSERT(index < count());
        return site_.operand_data[index];
    }
    std::size_t number(std::size_t index) const { return operand(index).value; }
    const Word* label(std::size_t index) const { return address_in<Word>(operand(index)); }

    [[gnu::always_inline]] Term get(std::size_t index) const {
        const isa::Operand& source = operand(index);
        return source.kind == isa::Operand::Kind::constant ? source.term() : machine_.slot(source);
    }
    // For a second destination, which a restartable form cannot have.
    void set(std::size_t index, Term value) const {
        JOIST_ASSERT(!effort::is_restartable());
        machine_.slot(operand(index)) = value;
    }

    // The values of the operands from `first` on, in memory that lasts until the next collection.
    std::span<const Term> values_from(std::size_t first) const {
        Term* values = heap().allocate(count() - first);
        for (std::size_t i = first; i < count(); ++i) values[i - first] = get(i);
        return {values, count() - first};
    }

    const Word* next() const { return site_.next; }
    // Sets the first operand and goes on.
    const Word* give(Term value) const {
        effort::last_chance();
        machine_.slot(operand(0)) = value;
        return next();
    }
    const Word* branch(bool taken, std::size_t index) const {
        effort::last_chance();
        return taken ? label(index) : next();
    }

    // The instruction's else label, or null.
    const Word* else_label() const {
        const isa::InstructionInfo& info = isa::info(site_.opcode);
        return info.has_else() ? label(info.operands.size() - 1) : nullptr;
    }

    const Word* raise(const Exception& exception) const {
        return throw_at(machine_, &site_, exception);
    }
    // See throw_in_name_of().
    const Word* raise_as(Term name, std::span<const Term> arguments, Term reason) const {
        return throw_in_name_of(machine_, &site_, name, arguments, reason);
    }
    // Goes to the else label if there is one; otherwise raises an error.
    const Word* fail(Term reason) const {
        const Word* otherwise = else_label();
        return otherwise != nullptr ? otherwise : raise({"error"_atom, reason});
    }
    const Word* fail(Term tag, Term culprit) const {
        const Word* otherwise = else_label();
        return otherwise != nullptr ? otherwise : fail(heap().tuple({tag, culprit}));
    }
    // As give(), for the outcome of a term operation.
    const Word* give_checked(Term outcome) const {
        if (outcome.is_value()) return give(outcome);
        return fail(outcome == Term::too_large() ? "system_limit"_atom : "badarg"_atom);
    }
    // Gives the value of a guard native, or else fails as that does.
    const Word* give_from_guard(const Native& native, Args args) const {
        const Result result = machine_.call_guard(native, args);
        if (result.is_value()) return give(result.value());
        const Word* otherwise = else_label();
        return otherwise != nullptr ? otherwise : throw_from_native(machine_, &site_, native, args);
    }

private:
    Machine& machine_;
    const Word* ip_;
    const CodeSite& site_;
};

using RestartableForm = const Word* (*)(const Execution& e);

template <RestartableForm form>
const Word* as_slow_path(Machine& machine, const Word* ip) {
    return form(Execution(machine, ip));
}

// Runs an instruction that may take long, so that a profile counts that time at its line.
template <class Run>
[[gnu::always_inline]] inline const Word* run_sampled(Machine& machine, const Word* ip, Run run) {
    Sampler& sampler = machine.sampler();
    if (sampler.wants_attention()) [[unlikely]]
        sampler.begin_instruction(site_of(ip));
    const Word* next = run();
    if (sampler.wants_attention()) [[unlikely]]
        sampler.end_instruction(site_of(ip), next != nullptr);
    return next;
}

// Runs a form that can begin again on a dirty thread.
template <RestartableForm form>
[[gnu::always_inline]] inline const Word* run_restartable(Machine& machine, const Word* ip) {
    return run_or_restart(
        machine,
        [&machine, ip]() __attribute__((always_inline)) {
            return run_sampled(machine, ip, [&machine, ip]() __attribute__((always_inline)) {
                const effort::Restartable scope(&machine);
                return as_slow_path<form>(machine, ip);
            });
        },
        [ip]() __attribute__((always_inline)) {
            return InstructionCall{as_slow_path<form>, ip, &site_of(ip)};
        });
}

// Runs a form that needs a scheduler, and that is abandoned only if a copy which it makes first is:
// see effort::copy_or_abandon().
template <SlowPath form>
[[gnu::always_inline]] inline const Word* run_copying(Machine& machine, const Word* ip) {
    return run_or_restart(
        machine,
        [&machine, ip]() __attribute__((always_inline)) {
            return run_sampled(machine, ip, [&machine, ip]() __attribute__((always_inline)) {
                return form(machine, ip);
            });
        },
        [ip]() __attribute__((always_inline)) { return InstructionCall{form, ip, &site_of(ip)}; });
}

}  // namespace joist
