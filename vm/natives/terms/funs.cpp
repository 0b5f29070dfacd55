// Making funs by name, and looking inside them.
#include "vm/code/code.hpp"
#include "vm/native_api/context.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/identity.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/print.hpp"

namespace joist::natives {
namespace {

// In the order of fun_info/1.
constexpr std::array closure_items = {
    "pid"_atom,  "module"_atom, "new_index"_atom, "new_uniq"_atom, "index"_atom,
    "uniq"_atom, "name"_atom,   "arity"_atom,     "env"_atom,      "type"_atom};
constexpr std::array external_items = {"module"_atom, "name"_atom, "arity"_atom, "env"_atom,
                                       "type"_atom};

Term fun_module(Term fun) { return fun.is(Box::closure) ? lambda_of(fun).module : fun[0]; }

// Only its code knows the name of a closure.
Term fun_name(Term fun) {
    if (!fun.is(Box::closure)) return fun[1];
    const Word* entry = entry_of_closure(fun);
    return entry != nullptr ? entry[-1].function->name : Term::nil();
}

// A closure does not record its maker, as in OTP 29.
Term closure_item(Arena& arena, Term closure, Term item) {
    const Lambda& lambda = lambda_of(closure);
    if (item == "type"_atom) return "local"_atom;
    if (item == "env"_atom) return arena.list(closure_captured(closure));
    if (item == "pid"_atom) return Pid(0, 0).term();
    if (item == "uniq"_atom) return Term::small(lambda.uniq);
    if (item == "new_uniq"_atom)
        return bits::from_view(arena, {lambda.md5.data(), 0, 8 * lambda.md5.size()});
    return Term::small(lambda.index);
}

// `item` is one of closure_items.
Term fun_item(Arena& arena, Term fun, Term item) {
    if (item == "module"_atom) return fun_module(fun);
    if (item == "name"_atom) return fun_name(fun);
    if (item == "arity"_atom) return Term::from_size(fun_arity(fun));
    if (fun.is(Box::closure)) return closure_item(arena, fun, item);
    if (item == "type"_atom) return "external"_atom;
    return item == "env"_atom ? Term::nil() : "undefined"_atom;
}

Result fun_info_item(Context& context, Args args) {
    if (args[0].is_fun() && args[1] == "refc"_atom)  // nothing counts them, as in OTP 29
        return context.heap().tuple(
            {args[1], args[0].is(Box::closure) ? Term::small(1) : "undefined"_atom});
    if (!args[0].is_fun() || std::ranges::count(closure_items, args[1]) == 0)
        return context.badarg();
    return context.heap().tuple({args[1], fun_item(context.heap(), args[0], args[1])});
}

Result fun_info(Context& context, Args args) {
    if (!args[0].is_fun()) return context.badarg();
    Arena& heap = context.heap();
    std::span<const Term> items = external_items;
    if (args[0].is(Box::closure)) items = closure_items;
    return make_list(heap, items.size(), [&](std::size_t i) {
        return heap.tuple({items[i], fun_item(heap, args[0], items[i])});
    });
}

Result fun_info_mfa(Context& context, Args args) {
    const Term fun = args[0];
    if (!fun.is_fun()) return context.badarg();
    return context.heap().tuple({fun_module(fun), fun_name(fun), Term::from_size(fun_arity(fun))});
}

Result fun_to_list(Context& context, Args args) {
    if (!args[0].is_fun()) return context.badarg();
    return character_list(context.heap(), to_string(args[0]));
}

Result make_fun(Context& context, Args args) {
    if (!args[0].is_atom() || !args[1].is_atom() || !args[2].is_size() ||
        args[2].size_value() > max_function_arity) {
        return context.badarg();
    }
    return make_external_fun(context.heap(), args[0], args[1], args[2].size_value());
}

using enum NativeKind;

constexpr auto funs_natives = std::to_array<Native>({
    {"erlang:fun_info(Fun) -> [{Item, Value}]", pure, fun_info,
     "Describes `Fun`: its `module`, `name`, `arity`, `env` and `type`, and a closure's identity."},
    {"erlang:fun_info(Fun, Item) -> {Item, Value}", pure, fun_info_item,
     "Returns one property of `Fun`, such as `module`, `name`, `arity`, `env` or `type`."},
    {"erlang:fun_info_mfa(Fun) -> {Module, Name, Arity}", pure, fun_info_mfa,
     "Names the function that `Fun` calls."},
    {"erlang:fun_to_list(Fun) -> String", pure, fun_to_list,
     "Returns the text that `Fun` is printed as."},
    {"erlang:make_fun(Module, Function, Arity) -> Fun", pure, make_fun,
     "Creates the external fun `fun Module:Function/Arity`."},
});

}  // namespace

NativeGroup groups::funs() { return {"Funs", funs_natives}; }

}  // namespace joist::natives
