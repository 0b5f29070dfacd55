// What the VM was started with: the module `os`, and the program's arguments.
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/default_argument.hpp"
#include "vm/native_api/delegation.hpp"
#include "vm/native_api/permanent_memory.hpp"
#include "vm/natives/catalogue.hpp"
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
    const std::lock_guard lock(shared.environment_mutex);
    const auto found = shared.environment.find(*name);
    return found == shared.environment.end()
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
    const std::lock_guard lock(shared.environment_mutex);
    const auto bytes_with = [&name](const std::string& text) {
        constexpr std::size_t node_bytes = 128;
        return node_bytes + name->size() + text.size();
    };
    std::atomic<std::size_t>& added = shared.added_environment_bytes;
    if (const auto removed = shared.environment.extract(*name))
        added -= std::min(added.load(), bytes_with(removed.mapped()));
    if (sets) added += bytes_with(shared.environment.emplace(*name, *value).first->second);
    return "true"_atom;
}

template <bool as_pairs>
Result all_variables(Context& context, Args /*args*/) {
    Arena& heap = context.heap();
    SharedState& shared = context.host().shared();
    const std::lock_guard lock(shared.environment_mutex);
    ListBuilder list(heap);
    for (const auto& [name, value] : shared.environment) {
        list.add(as_pairs ? heap.tuple({foreign_character_list(heap, name),
                                        foreign_character_list(heap, value)})
                          : foreign_character_list(heap, name + '=' + value));
    }
    return list.finish();
}

Result os_pid(Context& context, Args /*args*/) {
    return byte_list(context.heap(), std::to_string(context.host().shared().os_pid));
}

Result os_type(Context& context, Args /*args*/) {
    return context.heap().tuple({"unix"_atom, "linux"_atom});
}

Result os_version(Context& context, Args /*args*/) {
    const std::array<unsigned, 3>& numbers = context.host().shared().os_version;
    return context.heap().tuple(
        {Term::small(numbers[0]), Term::small(numbers[1]), Term::small(numbers[2])});
}

Result arguments(Context& context, Args /*args*/) {
    const std::vector<std::string>& words = context.host().shared().arguments;
    return make_list(context.heap(), words.size(), [&](std::size_t i) {
        return foreign_character_list(context.heap(), words[i]);
    });
}

using enum NativeKind;
constexpr auto environment_natives = std::to_array<Native>({
    {"os", "getenv", 0, effect, all_variables<false>,
     "Every environment variable, as `\"NAME=value\"`."},
    {"os", "env", 0, effect, all_variables<true>,
     "Every environment variable, as `{Name, Value}`."},
    {"os", "getenv", 1, effect, with_default<get_variable, "false"_atom>,
     "The value of an environment variable, or `false`. Both are lists of characters."},
    {"os", "getenv", 2, effect, get_variable,
     "As `getenv/1`, with a value for a missing variable."},
    {"os", "putenv", 2, effect, change_variable<true>, "Sets an environment variable."},
    {"os", "unsetenv", 1, effect, change_variable<false>, "Removes an environment variable."},
    {"os", "getpid", 0, effect, os_pid, "The VM's process id, as text."},
    {"os", "set_signal", 2, effect, in_system,
     "Chooses `handle`, `ignore` or `default` for a signal such as `sighup`. One that is handled "
     "is an event of `erl_signal_server`. It raises `notsup` in a load test or a simulation."},
    {"os", "type", 0, effect, os_type, "`{unix, linux}`."},
    {"os", "version", 0, effect, os_version, "The kernel's version, as three numbers."},
    {"file", "native_name_encoding", 0, effect, always<"utf8"_atom>, "`utf8`."},
    {"init", "get_plain_arguments", 0, effect, arguments,
     "The program's arguments, as lists of characters."},
});

}  // namespace

Table environment_table() { return environment_natives; }

}  // namespace joist::natives
