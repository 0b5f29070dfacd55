#include "sched/watching/reports.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <utf8.h>

#include "vm/proc/stack_trace.hpp"
#include "vm/signals/outgoing.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

constexpr std::size_t most_reason_bytes = 2000;
constexpr std::size_t most_detail_bytes = 200;
constexpr std::size_t most_processes_listed = 20;

std::string name_of(RuntimeState& runtime, Pid pid) {
    std::string text = pid == runtime.main() ? "main process " : "process ";
    text += to_string(pid.term());
    if (const std::optional<Term> name = runtime.registry().name_of(pid)) {
        text += fmt::format(" ({})", to_string(*name));
    }
    return text;
}

// A program can raise with a trace of its own making, so nothing about one is taken for granted.

std::string file_name(Term characters) {
    std::string text;
    for (Term rest = characters; rest.is_cons(); rest = rest.tail()) {
        const Term c = rest.head();
        const std::size_t code = c.is_size() ? c.size_value() : 0;
        if (code < ' ' || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
            return to_string(characters, most_detail_bytes);
        }
        utf8::append(static_cast<char32_t>(code), text);
    }
    return text;
}

// A call to a missing module is not reported by itself, since programs try optional ones.
std::string advice_on(RuntimeState& runtime, const ExitCause& cause) {
    const bool is_relayed = cause.reason.is_tuple(2) && cause.reason[0] == "undef"_atom;
    const Term trace = is_relayed ? cause.reason[1] : cause.trace;
    if (!(is_relayed || cause.reason == "undef"_atom) || !trace.is_cons()) return {};
    const Term top = trace.head();
    if (!top.is_tuple(4) || !top[0].is_atom()) return {};
    const std::string advice = runtime.library().explain_missing(top[0]);
    return advice.empty() ? advice : fmt::format("joist: {}\n", advice);
}

// In assembly, "HOME" is a binary, which the functions of the environment refuse as Erlang's do.
std::string advice_on_binary(const ExitCause& cause) {
    if (cause.reason != "badarg"_atom || !cause.trace.is_cons()) return {};
    const Term top = cause.trace.head();
    if (!top.is_tuple(4) || !top[0].is_atom() || !top[1].is_atom() || !top[2].is_cons()) return {};
    const std::string_view name = atom_text(top[1]);
    if (atom_text(top[0]) != "os" || !name.ends_with("env")) return {};
    const Term more = top[2].tail();
    const bool sets_binary = name == "putenv" && more.is_cons() && more.head().is_bitstring();
    if (!top[2].head().is_bitstring() && !sets_binary) return {};
    return fmt::format(
        "joist: os:{} takes a list of characters, not a binary: in assembly, write "
        "c\"...\", or convert it with unicode:characters_to_list/1\n",
        name);
}

std::string describe_waiting(RuntimeState& runtime, const Process& process) {
    LooseArena arena;
    const Term trace = make_stack_trace(arena, nullptr, process.parked_fp(), 1);
    std::string text = fmt::format("    {} {}", name_of(runtime, process.pid),
                                   process.is_suspended() ? "is suspended" : "waits");
    if (trace.is_cons()) text += " in " + describe_entry(trace.head());
    if (const Signal* oldest = process.mailbox.oldest()) {
        const std::size_t count = process.mailbox.size();
        text +=
            fmt::format(", with {} unmatched message{}: {}", count, count == 1 ? "" : "s, first",
                        to_string(oldest->term, most_detail_bytes));
    }
    return text + '\n';
}

}  // namespace

std::string describe_entry(Term entry) {
    if (entry.arity() < 3 || !entry[0].is_atom()) return to_string(entry, most_detail_bytes);
    std::string text = fmt::format("{}:{}", to_string(entry[0]), to_string(entry[1]));
    if (entry[2].is_list()) {
        std::vector<std::string> arguments;
        for (Term rest = entry[2]; rest.is_cons() && arguments.size() < max_function_arity;
             rest = rest.tail()) {
            arguments.push_back(to_string(rest.head(), most_detail_bytes));
        }
        text += fmt::format("({})", fmt::join(arguments, ", "));
    } else {
        text += '/' + to_string(entry[2], most_detail_bytes);
    }
    const std::string place = place_of_entry(entry);
    return place.empty() ? text : fmt::format("{} ({})", text, place);
}

std::string place_of_entry(Term entry) {
    const Term location = entry.is_tuple(4) ? entry[3] : Term::nil();
    const Term file = property(location, "file"_atom);
    const Term line = property(location, "line"_atom);
    if (!file.is_value() || !line.is_small()) return {};
    return fmt::format("{}:{}", file_name(file), line.small_value());
}

std::string exit_report(RuntimeState& runtime, const Process& process, const ExitCause& cause) {
    const char* verb = cause.kind == ExitCause::Kind::error    ? "crashed"
                       : cause.kind == ExitCause::Kind::signal ? "was killed by an exit signal"
                                                               : "exited";
    std::string text = fmt::format("joist: {} {}: {}\n", name_of(runtime, process.pid), verb,
                                   to_string(cause.reason, most_reason_bytes));
    for (Term rest = cause.trace; rest.is_cons(); rest = rest.tail()) {
        text += fmt::format("    in {}\n", describe_entry(rest.head()));
    }
    return text + advice_on(runtime, cause) + advice_on_binary(cause);
}

std::optional<FunctionName> started_in(const Process& process) {
    const ProcessState state = process.state();
    const bool may_be_away = state == ProcessState::dirty || state == ProcessState::garbing;
    const Term noted = !may_be_away && process.dictionary.is_map()
                           ? map::get(process.dictionary, "$initial_call"_atom)
                           : Term::none();
    FunctionName function{};
    if (noted.is_tuple(3) && noted[0].is_atom() && noted[1].is_atom() && noted[2].is_size()) {
        function.module = noted[0];
        function.name = noted[1];
        function.arity = static_cast<std::uint32_t>(noted[2].size_value());
        return function;
    }
    return process.initial_call != nullptr ? std::optional(*process.initial_call) : std::nullopt;
}

std::string memory_kill_report(RuntimeState& runtime, const Process& process, std::size_t bytes,
                               Blame blame) {
    const std::string_view why = blame == Blame::growth     ? "it has grown the most"
                                 : blame == Blame::spawning ? "it is part of a spawn loop"
                                 : blame == Blame::activity
                                     ? "it is the busiest, though no process is seen to hold much"
                                     : "it needs the most";
    const auto mebibytes = [](std::size_t count) { return static_cast<double>(count) / 0x1p20; };
    std::string text = "joist: " + name_of(runtime, process.pid);
    if (const std::optional<FunctionName> function = started_in(process)) {
        text += fmt::format(", started in {}:{}/{},", to_string(function->module),
                            to_string(function->name), function->arity);
    }
    return text + fmt::format(
                      " was killed: memory is past --max-memory ({:.0f} MiB), and {} "
                      "({:.1f} MiB)\n",
                      mebibytes(runtime.options().max_memory), why, mebibytes(bytes));
}

std::string deadlock_report(RuntimeState& runtime) {
    std::vector<Pid> pids = runtime.processes().pids();
    std::erase_if(pids, [&runtime](Pid pid) {
        return is_kernel_server(runtime.registry().name_of(pid).value_or(Term::nil()));
    });
    std::string text =
        "joist: deadlock: every process is waiting, and no timer or port can wake one\n";
    const std::size_t listed = std::min(pids.size(), most_processes_listed);
    for (const Pid pid : std::span(pids).first(listed)) {
        text += describe_waiting(runtime, *runtime.processes().find(pid));
    }
    if (listed < pids.size()) text += fmt::format("    and {} more\n", pids.size() - listed);
    return text;
}

void print_report(Host& host, std::string_view lines) {
    LooseArena arena;
    host.ports().port_command(RuntimeState::console(Stream::error), bits::from_bytes(arena, lines));
}

}  // namespace joist
