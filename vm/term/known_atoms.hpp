// The atoms that the VM itself uses, in alphabetical order. C++ names one as "ok"_atom.
#pragma once

#include <array>
#include <string_view>

namespace joist {

// clang-format off
inline constexpr auto known_atom_names = std::to_array<std::string_view>({
    "", "DOWN", "EXIT",
    "abs", "all", "apply", "arity", "async",
    "badarg", "badarith", "badarity", "badfun", "badkey", "badmap", "badmatch",
    "compact", "console", "current_function", "current_stacktrace",
    "decimals", "dictionary",
    "env", "erlang", "error", "exit", "external",
    "false", "file", "flush", "function_clause",
    "index", "infinity", "info",
    "kill", "killed",
    "latin1", "line", "link", "links", "local",
    "main", "memory", "message_queue_len", "messages", "microsecond", "millisecond", "module",
    "monitor", "monitored_by", "monitors",
    "name", "nanosecond", "native", "new_index", "new_uniq", "no_float", "no_integer", "nocatch",
    "nomatch", "nonode@nohost", "noproc", "normal", "not_a_list",
    "ok",
    "pid", "process", "process_count", "process_limit",
    "reductions", "registered_name",
    "scheduler_id", "schedulers", "schedulers_online", "scientific", "second", "short",
    "system_limit",
    "terminated", "throw", "timeout", "timeout_value", "trap_exit", "true", "type",
    "undef", "undefined", "unicode", "uniq", "utf8",
    "value",
});
// clang-format on

}  // namespace joist
