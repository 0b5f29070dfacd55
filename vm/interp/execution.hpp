// The general form of every instruction: it reads its operands from its CodeSite, takes any terms,
// and may allocate and raise. The operations in ops/ are fast paths that fall back on these.
#pragma once

#include "vm/interp/machine.hpp"

namespace joist {

// The first operand of every operation that has a general form.
struct SiteRef {
    std::int32_t offset;  // in bytes from the operation
};

// One instruction, being run in its general form.
class Execution {
public:
    Execution(Machine& machine, const CodeSite& site) : machine_(machine), site_(site) {}
    Execution(Machine& machine, const Word* ip)
        : Execution(machine, *at_offset<CodeSite>(ip, at_offset<SiteRef>(ip + 1, 0)->offset)) {}

    const CodeSite& site() const { return site_; }
    Arena& heap() const { return machine_.active_heap(); }
    std::size_t count() const { return site_.operand_count; }
    const isa::Operand& operand(std::size_t index) const { return site_.operand_data[index]; }
    std::size_t number(std::size_t index) const { return operand(index).value; }
    const Word* label(std::size_t index) const { return address_in<Word>(operand(index)); }

    [[gnu::always_inline]] Term get(std::size_t index) const {
        const isa::Operand& source = operand(index);
        return source.kind == isa::Operand::Kind::constant ? source.term() : slot(source);
    }
    void set(std::size_t index, Term value) const { slot(operand(index)) = value; }

    // The values of the operands from `first` on, in memory that lasts until the next collection.
    std::span<const Term> values_from(std::size_t first) const {
        Term* values = heap().allocate(count() - first);
        for (std::size_t i = first; i < count(); ++i) values[i - first] = get(i);
        return {values, count() - first};
    }

    const Word* next() const { return site_.next; }
    // Sets the first operand and goes on.
    const Word* give(Term value) const {
        set(0, value);
        return next();
    }
    const Word* branch(bool taken, std::size_t index) const {
        return taken ? label(index) : next();
    }

    // The instruction's else label, or null.
    const Word* else_label() const {
        const isa::InstructionInfo& info = isa::info(site_.opcode);
        return info.has_else() ? label(info.operands.size() - 1) : nullptr;
    }

    // Goes to the else label if there is one; otherwise raises an error.
    const Word* fail(Term reason) const {
        const Word* otherwise = else_label();
        return otherwise != nullptr ? otherwise : machine_.throw_at(&site_, {"error"_atom, reason});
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

private:
    Term& slot(const isa::Operand& place) const {
        return (place.kind == isa::Operand::Kind::x ? machine_.x() : machine_.fp())[place.value];
    }

    Machine& machine_;
    const CodeSite& site_;
};

// Runs a form that changes nothing but its destination, and so can begin again on a dirty thread.
template <SlowPath form>
[[gnu::always_inline]] inline const Word* repeatably(Machine& machine, const Word* ip) {
    try {
        const effort::Repeatable repeatable(&machine);
        return form(machine, ip);
    } catch (const effort::TooLong&) {
        return machine.repeat_aside(form, ip);
    }
}

// Runs a form that may throw CopyTooLong.
template <SlowPath form>
[[gnu::always_inline]] inline const Word* with_dirty_copy(Machine& machine, const Word* ip) {
    try {
        return form(machine, ip);
    } catch (const CopyTooLong& wanted) {
        return machine.pack_aside(wanted, [ip](Machine& again) { return form(again, ip); });
    }
}

namespace general {

using Form = const Word*(Machine& machine, const Word* ip);

// general/operators.cpp
Form arithmetic, float_arithmetic, comparison, test_fun, switch_value;
// general/structures.cpp
Form cons, uncons, tuple, field, with_fields, closure, map_get, map_put, map_update;
// general/bitstrings.cpp
Form bits, format, bits_open, bits_read, bits_skip, bits_match, bits_test, bits_rest, bits_tell,
    bits_seek;
// general/whole_bytes.cpp
Form whole_bytes;
// general/control.cpp
Form enter, before_return, loop, reserve_frame, call_fun, call_named, guard, raise, no_clause;
// general/messages.cpp
Form switch_point, send, start, peek, take, pass, pass_older, wait, wait_for;
// calling.cpp
Form resume_native, await_reply, enter_stub, call_loaded;

// For the bytes of a new bitstring, less those of a first piece that was extended in place.
void charge_for_building(Machine& machine, Term built, Term first_piece);

// Ends a receive that took nothing.
void abandon_receive(Machine& machine);

}  // namespace general

}  // namespace joist
