// What is loaded, and the natives that the built-in module `code` is written with.
#include "vm/native_api/context.hpp"
#include "vm/native_api/delegation.hpp"
#include "vm/native_api/permanent_memory.hpp"
#include "vm/natives/groups.hpp"
#include "vm/signals/rpc.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/node.hpp"

namespace joist::natives {
namespace {

Result module_loaded(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    return make_boolean(is_native_module(atom_text(args[0])) ||
                        context.host().code().module(args[0]) != nullptr);
}

Result loaded(Context& context, Args /*args*/) {
    const std::vector<const Module*> modules = context.host().code().modules();
    return make_list(context.heap(), modules.size(),
                     [&](std::size_t i) { return modules[i]->name; });
}

Result is_builtin(Context& context, Args args) {
    if (!args[0].is_atom() || !args[1].is_atom() || !args[2].is_small()) return context.badarg();
    const NativeRegistry& registry = context.host().code().natives();
    return make_boolean(registry.find_built_in(atom_text(args[0]), atom_text(args[1]),
                                               args[2].size_value()) != nullptr);
}

// `module` is null for one that is built in.
Term functions_of(Context& context, Term name, const Module* module, bool only_exported) {
    Arena& heap = context.heap();
    ListBuilder list(heap);
    const auto add = [&](Term function, std::size_t arity) {
        list.add(heap.tuple({function, Term::from_size(arity)}));
    };
    if (module == nullptr) {
        for (const Native* native : context.host().code().natives().built_in()) {
            const Term function = native->module == atom_text(name)
                                      ? context.atoms().intern(native->name)
                                      : Term::none();
            if (function.is_value()) add(function, native->arity);
        }
        return list.finish();
    }
    std::vector<bool> is_listed(module->functions.size(), !only_exported);
    for (const std::uint32_t index : module->exports) is_listed[index] = true;
    for (const Function& function : module->functions) {
        if (is_listed[function.index]) add(function.name, function.arity);
    }
    return list.finish();
}

Result module_item(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    const Module* module = context.host().code().module(args[0]);
    if (module == nullptr && !is_native_module(atom_text(args[0]))) return context.badarg();
    const Term item = args[1];
    if (item == "module"_atom) return args[0];
    if (item == "exports"_atom || item == "functions"_atom)
        return functions_of(context, args[0], module, item == "exports"_atom);
    if (item == "native"_atom) return "false"_atom;
    if (item == "nifs"_atom) return Term::nil();
    if (item != "attributes"_atom && item != "compile"_atom && item != "md5"_atom)
        return context.badarg();
    const Term value =
        property(module != nullptr ? module->erlang.value_or(Term::nil()) : Term::nil(), item);
    if (value.is_value()) return value;
    return item == "md5"_atom ? "undefined"_atom : Term::nil();
}

Result module_items(Context& context, Args args) {
    ListBuilder pairs(context.heap());
    for (const Term item :
         {"module"_atom, "exports"_atom, "attributes"_atom, "compile"_atom, "md5"_atom}) {
        const Result value = module_item(context, std::array{args[0], item}.data());
        if (!value.is_value()) return value;
        pairs.add(context.heap().tuple({item, value.value()}));
    }
    return pairs.finish();
}

Result load_nif(Context& context, Args /*args*/) {
    Arena& heap = context.heap();
    return heap.tuple(
        {"error"_atom,
         heap.tuple({"load_failed"_atom, byte_list(heap, "Joist cannot load NIF libraries")})});
}

Result load(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    if (is_native_module(atom_text(args[0]))) return "ready"_atom;
    context.worker().library().load(args[0]);
    constexpr std::array names{"absent"_atom, "unfinished"_atom, "ready"_atom};
    return names[static_cast<std::size_t>(context.worker().code().state_of(args[0]))];
}

Result on_load_state(Context& context, Args args) {
    constexpr std::array names{"awaited"_atom, "running"_atom, "succeeded"_atom, "failed"_atom};
    return names[static_cast<std::size_t>(context.host().code().on_load_of(args[0]))];
}

Result begin_on_load(Context& context, Args args) {
    const Function* function = context.host().code().begin_on_load(args[0]);
    return function != nullptr ? make_closure(context.heap(), *function, {}) : "false"_atom;
}

Result finish_on_load(Context& context, Args args) {
    Host& host = context.host();
    host.shared().retired_literals.add(host.code().finish_on_load(args[0], args[1] == "ok"_atom));
    return "ok"_atom;
}

// The arguments are the module, its file's name, and its bytes or `from_file`.
Result install(Context& context, Args args) {
    const std::optional<std::string> file = text_of_characters(args[1]);
    const std::optional<std::string> bytes = text_of_binary(args[2]);
    if (!args[0].is_atom() || !file || (!bytes && args[2] != "from_file"_atom))
        return context.badarg();
    if (!may_add_permanent_memory(context)) return context.error("system_limit"_atom);
    return context.worker().library().install(args[0], *file, bytes);
}

Result delete_module(Context& context, Args args) {
    CodeTable& code = context.host().code();
    if (!args[0].is_atom() || code.old_code(args[0]) != nullptr) return context.badarg();
    if (const Module* module = code.module(args[0]); module != nullptr && module->is_sticky)
        return context.error("sticky_directory"_atom);
    return code.remove(args[0]) ? "true"_atom : "undefined"_atom;
}

Result has_old_code(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    return make_boolean(context.host().code().old_code(args[0]) != nullptr);
}

Result runs_old_code(Context& context, Args args) {
    if (is_of_other_run(args[0], Box::foreign_pid) && args[1].is_atom()) return "false"_atom;
    if (!args[0].is_pid() || !args[1].is_atom()) return context.badarg();
    const RpcFunction check = [](Context& own, Term name) {
        const Module* old = own.host().code().old_code(name);
        return make_boolean(old != nullptr && own.is_within(*old));
    };
    return rpc_call(context, Pid(args[0]), check, args[1], "false"_atom);
}

Result forget_old_code(Context& context, Args args) {
    RetiredLiterals& retired = context.host().shared().retired_literals;
    if (retired.is_backed_up) return Context::retry();
    retired.add(context.host().code().purge(args[0]));
    // A sweep can begin only between slices.
    if (retired.wants_sweep()) context.charge(context.steps_left());
    return "ok"_atom;
}

Result locate(Context& context, Args args) {
    if (!args[0].is_atom()) return context.badarg();
    if (is_native_module(atom_text(args[0]))) return "preloaded"_atom;
    const std::optional<std::string> file = context.worker().library().locate(args[0]);
    if (!file) return "non_existing"_atom;
    return file->empty() ? "preloaded"_atom : foreign_character_list(context.heap(), *file);
}

Result bundled_file(Context& context, Args args) {
    const std::optional<std::string> name = text_of_characters(args[0]);
    if (!name) return context.badarg();
    const std::optional<std::string_view> bytes = context.host().library().bundled_file(*name);
    return bytes ? bits::from_bytes(context.heap(), *bytes) : "false"_atom;
}

Result get_path(Context& context, Args /*args*/) {
    const std::vector<std::string> folders = context.host().library().path();
    return make_list(context.heap(), folders.size(), [&](std::size_t i) {
        return foreign_character_list(context.heap(), folders[i]);
    });
}

Result set_path(Context& context, Args args) {
    std::vector<std::string> folders;
    const bool is_valid = each_of(args[0], [&folders](Term folder) {
        const std::optional<std::string> text = text_of_characters(folder);
        if (text) folders.push_back(*text);
        return text.has_value();
    });
    if (!is_valid) return context.badarg();
    return make_boolean(context.host().library().set_path(folders));
}

Result root_dir(Context& context, Args /*args*/) {
    const std::optional<Otp> otp = context.host().library().otp();
    // The standard library that Joist carries has a release, but no root.
    if (!otp || otp->root.empty()) return context.error("no_otp"_atom);
    return foreign_character_list(context.heap(), otp->root);
}

using enum NativeKind;
constexpr auto modules_natives = std::to_array<Native>({
    {"erlang:module_loaded(Module) -> Boolean", effect, module_loaded,
     "Tells whether `Module` is loaded or built in. It loads nothing."},
    {"erlang:loaded() -> Modules", effect, loaded, "Lists the modules that have been loaded."},
    {"erlang:is_builtin(Module, Function, Arity) -> Boolean", effect, is_builtin,
     "Tells whether a function is one of the natives that every program has."},
    {"erlang:get_module_info(Module) -> [{Item, Value}]", effect, module_items,
     "Describes a loaded module: its `module`, `exports`, `attributes`, `compile` and `md5`."},
    {"erlang:get_module_info(Module, Item) -> Value", effect, module_item,
     "Returns the `module`, `exports`, `functions`, `attributes`, `compile`, `md5`, `nifs` or "
     "`native` item of a loaded module."},
    {"erlang:load_nif(Path, LoadInfo) -> {error, {load_failed, Text}}", effect, load_nif,
     "Always fails, since Joist cannot load NIF libraries."},
    {"erlang:load_module(Module, Binary) -> {module, Module} | {error, Reason}", effect,
     in_builtin_module<"code"_atom>,
     "Loads `Module` from a binary. A version that is loaded already becomes old code."},
    {"erlang:delete_module(Module) -> true | undefined", effect, delete_module,
     "Makes the present code of `Module` old code. Returns `undefined` if it is not loaded, and "
     "raises `badarg` if it has old code already."},
    {"erlang:purge_module(Module) -> true", effect, in_builtin_module<"code"_atom>,
     "Kills the processes that run the old code of `Module`, and discards that code."},
    {"erlang:check_old_code(Module) -> Boolean", effect, has_old_code,
     "Tells whether `Module` has old code."},
    {"erlang:check_process_code(Pid, Module) -> Boolean", effect, runs_old_code,
     "Tells whether a process runs the old code of `Module`, or will return to it."},
    {"joist_internal:install(Module, FileName, Code) -> ok | nofile | badfile | not_purged | busy",
     effect, install,
     "Adds or replaces a module, from a binary, or from its own file if `Code` is `from_file`.",
     work::blocking},
    {"joist_internal:forget_old_code(Module) -> ok", effect, forget_old_code,
     "Discards the old code of `Module`, as the last step of a purge."},
    {"code:get_path() -> Directories", effect, get_path,
     "Lists the directories in which modules are sought, in order."},
    {"code:which(Module) -> Path | preloaded | non_existing", effect, locate,
     "Returns the file that `Module` was or would be loaded from. Joist's own are `preloaded`.",
     work::blocking},
    {"code:root_dir() -> Path", effect, root_dir,
     "Returns the root directory of the OTP in use, or raises `no_otp` if there is none."},
    {"joist_internal:load(Module) -> absent | unfinished | ready", effect, load,
     "Tries to load `Module`. It is `unfinished` until its `on_load` function has run.",
     work::blocking},
    {"joist_internal:on_load_state(Module) -> awaited | running | succeeded | failed", effect,
     on_load_state,
     "Tells how far the `on_load` function of the module's latest version has come."},
    {"joist_internal:begin_on_load(Module) -> Fun | false", effect, begin_on_load,
     "Hands the `on_load` function of `Module` to the first caller, who must run it."},
    {"joist_internal:finish_on_load(Module, Outcome) -> ok", effect, finish_on_load,
     "Makes `Module` callable if the outcome of its `on_load` was `ok`, and otherwise discards "
     "it."},
    {"joist_internal:bundled_file(Name) -> Binary | false", effect, bundled_file,
     "Returns a file that the program's bundle holds, such as an application's `.app` file."},
    {"joist_internal:set_path(Directories) -> Boolean", effect, set_path,
     "Sets the code path. Returns `false`, and changes nothing, if a new directory does not "
     "exist."},
});

}  // namespace

NativeGroup groups::modules() { return {"Modules", modules_natives}; }

}  // namespace joist::natives
