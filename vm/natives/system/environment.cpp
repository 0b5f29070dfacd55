// What the VM was started with: the module `os`, and the program's arguments.
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/native_api/permanent_memory.hpp"
#include "vm/natives/groups.hpp"
#include "vm/store/shared_state.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::natives {
namespace {

std::optional<std::string> read_value(Term term) {
    std::optional<std::string> text = text_of_characters(term);
    return text && text->find('\0') == std::string::npos ? text : std::nullopt;
}

std::optional<std::string> read_name(Term term) {
    std::optional<std::string> text = read_value(term);
    return text && !text->empty() && text->find('=') == std::string::npos ? text : std::nullopt;
}

Result get_variable(Context& context, Args args) {
    const std::optional<std::string> name = read_name(args[0]);
    if (!name) return context.badarg();
    SharedState& shared = context.host().shared();
    const std::lock_guard lock(shared.os.environment_mutex);
    const auto found = shared.os.environment.find(*name);
    return found == shared.os.environment.end()
               ? args[1]
               : foreign_character_list(context.heap(), found->second);
}

template <bool sets>
Result change_variable(Context& context, Args args) {
    const std::optional<std::string> name = read_name(args[0]);
    const std::optional<std::string> value = sets ? read_value(args[1]) : "";
    if (!name || !value) return context.badarg();
    SharedState& shared = context.host().shared();
    if (sets && !may_add_permanent_memory(context)) return context.error("system_limit"_atom);
    const std::lock_guard lock(shared.os.environment_mutex);
    const auto bytes_with = [&name](const std::string& text) {
        constexpr std::size_t node_bytes = 128;
        return node_bytes + name->size() + text.size();
    };
    std::atomic<std::size_t>& added = shared.os.added_environment_bytes;
    if (const auto removed = shared.os.environment.extract(*name))
        added -= std::min(added.load(), bytes_with(removed.mapped()));
    if (sets) added += bytes_with(shared.os.environment.emplace(*name, *value).first->second);
    return "true"_atom;
}

template <bool as_pairs>
Result all_variables(Context& context, Args /*args*/) {
    Arena& heap = context.heap();
    SharedState& shared = context.host().shared();
    const std::lock_guard lock(shared.os.environment_mutex);
    ListBuilder list(heap);
    for (const auto& [name, value] : shared.os.environment) {
        list.add(as_pairs ? heap.tuple({foreign_character_list(heap, name),
                                        foreign_character_list(heap, value)})
                          : foreign_character_list(heap, name + '=' + value));
    }
    return list.finish();
}

Result os_pid(Context& context, Args /*args*/) {
    return byte_list(context.heap(), std::to_string(context.host().shared().os.pid));
}

Result set_os_signal(Context& context, Args args) {
    const NativeBody body = context.worker().shared().hooks.set_os_signal;
    return body != nullptr ? body(context, args) : context.error("notsup"_atom);
}

Result os_type(Context& context, Args /*args*/) {
    return context.heap().tuple({"unix"_atom, "linux"_atom});
}

Result os_version(Context& context, Args /*args*/) {
    const std::array<unsigned, 3>& numbers = context.host().shared().os.version;
    return context.heap().tuple(
        {Term::small(numbers[0]), Term::small(numbers[1]), Term::small(numbers[2])});
}

Result arguments(Context& context, Args /*args*/) {
    const std::vector<std::string>& words = context.host().shared().os.arguments;
    return make_list(context.heap(), words.size(), [&](std::size_t i) {
        return foreign_character_list(context.heap(), words[i]);
    });
}

using enum NativeKind;
constexpr auto environment_natives = std::to_array<Native>({
    {"os:getenv() -> Strings", effect, all_variables<false>,
     "Lists every environment variable as `\"NAME=value\"`."},
    {"os:env() -> [{Name, Value}]", effect, all_variables<true>,
     "Lists every environment variable with its value."},
    {"os:getenv(Name) -> Value | false", effect, with_default<get_variable, "false"_atom>,
     "Reads an environment variable. Its name and value are lists of characters."},
    {"os:getenv(Name, Default) -> Value", effect, get_variable,
     "Reads an environment variable, or returns `Default` if it is not set."},
    {"os:putenv(Name, Value) -> true", effect, change_variable<true>,
     "Sets an environment variable, for this VM and the programs that it starts."},
    {"os:unsetenv(Name) -> true", effect, change_variable<false>,
     "Removes an environment variable, for this VM and the programs that it starts."},
    {"os:getpid() -> String", effect, os_pid,
     "Returns the operating system's process id of the VM, as text."},
    {"os:set_signal(Signal, Action) -> ok", effect, set_os_signal,
     "Chooses `handle`, `ignore` or `default` for a signal such as `sighup`. A handled signal is "
     "an event of `erl_signal_server`. Raises `notsup` where the VM does not offer OS signals to "
     "the program, as in a simulation."},
    {"os:type() -> {unix, linux}", effect, os_type,
     "Names the family and the kind of the operating system."},
    {"os:version() -> {Major, Minor, Patch}", effect, os_version,
     "Returns the version of the operating system's kernel."},
    {"file:native_name_encoding() -> utf8", effect, always<"utf8"_atom>,
     "Names the encoding of file names, which is always UTF-8."},
    {"init:get_plain_arguments() -> Strings", effect, arguments,
     "Returns the program's command-line arguments, as lists of characters."},
});

}  // namespace

NativeGroup groups::environment() { return {"The system", environment_natives}; }

}  // namespace joist::natives
