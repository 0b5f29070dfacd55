// Erlang's type tests, as functions.
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/natives/catalogue.hpp"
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

template <TypeTest test>
constexpr Native type_test(std::string_view summary) {
    const std::string_view name = type_test_names[static_cast<std::size_t>(test)];
    return {"erlang", name, 1, NativeKind::guard, is<test>, summary};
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
    type_test<TypeTest::atom>("Whether a term is an atom."),
    type_test<TypeTest::binary>("Whether a term is a bitstring of whole bytes."),
    type_test<TypeTest::bitstring>("Whether a term is a bitstring."),
    type_test<TypeTest::boolean>("Whether a term is `true` or `false`."),
    type_test<TypeTest::flonum>("Whether a term is a float."),
    type_test<TypeTest::function>("Whether a term is a fun."),
    type_test<TypeTest::integer>("Whether a term is an integer."),
    type_test<TypeTest::list>("Whether a term is `[]` or a list cell."),
    type_test<TypeTest::map>("Whether a term is a map."),
    type_test<TypeTest::number>("Whether a term is an integer or a float."),
    type_test<TypeTest::pid>("Whether a term is a pid."),
    type_test<TypeTest::port>("Whether a term is a port."),
    type_test<TypeTest::reference>("Whether a term is a reference."),
    type_test<TypeTest::tuple>("Whether a term is a tuple."),
    {"erlang", "is_function", 2, guard, is_function_of_arity,
     "Whether a term is a fun that takes so many arguments."},
    {"erlang", "is_integer", 3, guard, is_integer_between,
     "Whether a term is an integer between two bounds, both included."},
    {"erlang", "is_record", 1, guard, always<"false"_atom>,
     "`false`: Joist has no native records."},
    {"erlang", "is_record", 2, guard, is_record,
     "Whether a term is a tuple that starts with an atom given."},
    {"erlang", "is_record", 3, guard, is_record_of_size,
     "Whether a term is a tuple of a given tag and size."},
});

}  // namespace

Table type_tests_table() { return type_tests_natives; }

}  // namespace joist::natives
