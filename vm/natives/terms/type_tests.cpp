// Erlang's type tests, as functions.
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/compare.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/integer.hpp"
#include "vm/term/type_test.hpp"

namespace joist::natives {
namespace {

template <TypeTest test>
Result is(Context& /*context*/, Args args) {
    return make_boolean(passes(test, args[0]));
}

Result is_function_of_arity(Context& context, Args args) {
    if (!args[1].is_integer() || integer::is_negative(args[1])) return context.badarg();
    return make_boolean(args[0].is_fun() && Term::from_size(fun_arity(args[0])) == args[1]);
}

Result is_integer_between(Context& context, Args args) {
    if (!args[1].is_integer() || !args[2].is_integer()) return context.badarg();
    return make_boolean(args[0].is_integer() && compare(args[1], args[0]) <= 0 &&
                        compare(args[0], args[2]) <= 0);
}

bool is_tagged(Term term, Term tag) {
    return term.is_tuple() && term.arity() > 0 && term[0] == tag;
}

Result is_record(Context& context, Args args) {
    if (!args[1].is_atom()) return context.badarg();
    return make_boolean(is_tagged(args[0], args[1]));
}

// An atom in place of the size asks for a native record, and no term here is one.
Result is_record_of_size(Context& context, Args args) {
    if (!args[1].is_atom() || !(args[2].is_small() || args[2].is_atom())) return context.badarg();
    return make_boolean(is_tagged(args[0], args[1]) && Term::from_size(args[0].arity()) == args[2]);
}

using enum NativeKind;

constexpr auto type_tests_natives = std::to_array<Native>({
    {"erlang:is_atom(Term) -> Boolean", guard, is<TypeTest::atom>,
     "Tells whether `Term` is an atom."},
    {"erlang:is_binary(Term) -> Boolean", guard, is<TypeTest::binary>,
     "Tells whether `Term` is a bitstring of whole bytes."},
    {"erlang:is_bitstring(Term) -> Boolean", guard, is<TypeTest::bitstring>,
     "Tells whether `Term` is a bitstring, as every binary is."},
    {"erlang:is_boolean(Term) -> Boolean", guard, is<TypeTest::boolean>,
     "Tells whether `Term` is `true` or `false`."},
    {"erlang:is_float(Term) -> Boolean", guard, is<TypeTest::flonum>,
     "Tells whether `Term` is a float."},
    {"erlang:is_function(Term) -> Boolean", guard, is<TypeTest::function>,
     "Tells whether `Term` is a fun."},
    {"erlang:is_integer(Term) -> Boolean", guard, is<TypeTest::integer>,
     "Tells whether `Term` is an integer."},
    {"erlang:is_list(Term) -> Boolean", guard, is<TypeTest::list>,
     "Tells whether `Term` is `[]` or a list cell."},
    {"erlang:is_map(Term) -> Boolean", guard, is<TypeTest::map>, "Tells whether `Term` is a map."},
    {"erlang:is_number(Term) -> Boolean", guard, is<TypeTest::number>,
     "Tells whether `Term` is an integer or a float."},
    {"erlang:is_pid(Term) -> Boolean", guard, is<TypeTest::pid>, "Tells whether `Term` is a pid."},
    {"erlang:is_port(Term) -> Boolean", guard, is<TypeTest::port>,
     "Tells whether `Term` is a port."},
    {"erlang:is_reference(Term) -> Boolean", guard, is<TypeTest::reference>,
     "Tells whether `Term` is a reference."},
    {"erlang:is_tuple(Term) -> Boolean", guard, is<TypeTest::tuple>,
     "Tells whether `Term` is a tuple."},
    {"erlang:is_function(Term, Arity) -> Boolean", guard, is_function_of_arity,
     "Tells whether `Term` is a fun that takes `Arity` arguments."},
    {"erlang:is_integer(Term, Low, High) -> Boolean", guard, is_integer_between,
     "Tells whether `Term` is an integer from `Low` to `High`, both included."},
    {"erlang:is_record(Term) -> false", guard, always<"false"_atom>,
     "Tells whether `Term` is a native record, which Joist does not have."},
    {"erlang:is_record(Term, Tag) -> Boolean", guard, is_record,
     "Tells whether `Term` is a tuple whose first element is the atom `Tag`."},
    {"erlang:is_record(Term, Tag, Size) -> Boolean", guard, is_record_of_size,
     "Tells whether `Term` is a tuple of `Size` elements whose first is the atom `Tag`."},
});

}  // namespace

NativeGroup groups::type_tests() { return {"Type tests", type_tests_natives}; }

}  // namespace joist::natives
