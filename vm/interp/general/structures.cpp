// Lists, tuples, closures and maps.
#include "vm/interp/general/forms.hpp"
#include "vm/term/map.hpp"

namespace joist {
namespace {

template <Term (*change)(Arena&, Term, Term, Term)>
const Word* change_map(const Execution& e) {
    Term result = e.get(1);
    if (!result.is_map()) return e.fail("badmap"_atom, result);
    for (std::size_t i = 3; i < e.count(); i += 2) {
        result = change(e.heap(), result, e.get(i), e.get(i + 1));
        if (!result.is_value()) return e.fail("badkey"_atom, e.get(i));
    }
    return e.give(result);
}

const Word* copy_with_fields(const Execution& e) {
    const Term source = e.get(1);
    if (!source.is_tuple()) return e.fail("badarg"_atom);
    const Term result = e.heap().box(Box::tuple, source.arity());
    copy_words(source.fields().data(), source.arity(), result.fields().data());
    e.charge(source.arity());
    for (std::size_t i = 3; i < e.count(); i += 2) {
        if (e.number(i) >= source.arity()) return e.fail("badarg"_atom);
        result.fields()[e.number(i)] = e.get(i + 1);
    }
    return e.give(result);
}

const Word* look_up_key(const Execution& e) {
    const Term source = e.get(1);
    if (!source.is_map()) return e.fail("badmap"_atom, source);
    const Term value = map::get(source, e.get(2));
    return value.is_value() ? e.give(value) : e.fail("badkey"_atom, e.get(2));
}

}  // namespace

const Word* general::cons(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return e.give(e.heap().cons(e.get(1), e.get(2)));
}

const Word* general::uncons(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term list = e.get(2);
    if (!list.is_cons()) return e.fail("badarg"_atom);
    e.set(1, list.tail());
    return e.give(list.head());
}

const Word* general::tuple(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term result = e.heap().box(Box::tuple, e.count() - 1);
    for (std::size_t i = 1; i < e.count(); ++i) result.words()[i] = e.get(i);
    return e.give(result);
}

const Word* general::field(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    const Term source = e.get(1);
    if (!source.is_tuple() || e.number(2) >= source.arity()) return e.fail("badarg"_atom);
    return e.give(source[e.number(2)]);
}

const Word* general::with_fields(Machine& machine, const Word* ip) {
    return run_restartable<copy_with_fields>(machine, ip);
}

const Word* general::closure(Machine& machine, const Word* ip) {
    const Execution e(machine, ip);
    return e.give(make_closure(e.heap(), *address_in<Lambda>(e.operand(1)), e.values_from(2)));
}

const Word* general::map_get(Machine& machine, const Word* ip) {
    return run_restartable<look_up_key>(machine, ip);
}

const Word* general::map_put(Machine& machine, const Word* ip) {
    return run_restartable<change_map<map::put>>(machine, ip);
}

const Word* general::map_update(Machine& machine, const Word* ip) {
    return run_restartable<change_map<map::update>>(machine, ip);
}

}  // namespace joist
