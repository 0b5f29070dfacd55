// The atoms that the VM itself uses, in alphabetical order. C++ names one as "ok"_atom.
#pragma once

#include <array>
#include <string_view>

namespace joist {

// clang-format off
inline constexpr auto known_atom_names = std::to_array<std::string_view>({
    "", "*", "+", "-", "/", "DOWN", "EXIT", "abs", "ac", "all", "apply", "arity", "badarg",
    "badarith", "badarity", "badfun", "badkey", "badmap", "badmatch", "band", "big", "bm", "bnot",
    "bor", "bsl", "bsr", "bxor", "case_clause", "compact", "compressed", "decimals",
    "deterministic", "dictionary", "div", "env", "erlang", "error", "exit", "external", "false",
    "file", "flush", "function_clause", "global", "incomplete", "index", "infinity", "info",
    "iterator", "kill", "killed", "latin1", "line", "link", "links", "little", "local", "main",
    "message_queue_len", "microsecond", "millisecond", "minor_version", "module", "monitor",
    "monitored_by", "name", "nanosecond", "native", "new_index", "new_uniq", "no_float",
    "no_integer", "nocatch", "nomatch", "none", "nonode@nohost", "noproc", "normal", "not_a_list",
    "ok", "pid", "process", "process_count", "process_limit", "processes", "reductions",
    "registered_name", "rem", "safe", "scheduler_id", "schedulers", "schedulers_online",
    "scientific", "scope", "second", "short", "system_limit", "terminated", "throw", "timeout",
    "timeout_value", "trap_exit", "trim", "trim_all", "true", "type", "undef", "undefined",
    "unicode", "uniq", "used", "utf16", "utf32", "utf8", "value",
});
// clang-format on

}  // namespace joist
