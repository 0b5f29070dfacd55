#include "ports/simulation/event_log.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "vm/term/bytes.hpp"
#include "vm/term/print.hpp"

namespace joist {
namespace {

constexpr std::size_t most_term_bytes = 80;

std::string brief(Term term) { return to_string(term, most_term_bytes); }

// Empty for one that is only the VM's own bookkeeping, or that the call before it explains.
std::string describe(Pid to, const Signal& signal) {
    const Term term = signal.term;
    const std::string whom = brief(to.term());
    switch (signal.kind) {
    case SignalKind::message:
    case SignalKind::down: return fmt::format("sends {} {}", whom, brief(term));
    case SignalKind::aliased: return fmt::format("sends {} {}, by an alias", whom, brief(term[1]));
    case SignalKind::link_exit:
        return fmt::format("signals its link {} with {}", whom, brief(term[2]));
    case SignalKind::port_call: return fmt::format("asks {} {}", whom, brief(term[1]));
    case SignalKind::timeout: return to.term().is_pid() ? "times out the receive of " + whom : "";
    default: return {};
    }
}

}  // namespace

void EventLog::approach(Pid pid, const SharedOperation& operation) {
    Doing& doing = doings_[pid] = {};
    if (const CodeSite* site = operation.site) {
        const Term file = site->function->owner->files[site->file];
        doing.place = fmt::format("{}:{}", text_of_characters(file).value_or(""), site->line);
    }
    const FunctionName* native = operation.native;
    if (native == nullptr || native->module == "joist_internal"_atom) return;
    std::vector<std::string> arguments;
    for (const Term argument : operation.arguments) arguments.push_back(brief(argument));
    doing.call = fmt::format("calls {}:{}({})", brief(native->module), brief(native->name),
                             fmt::join(arguments, ", "));
}

void EventLog::perform(Pid pid) {
    const auto found = doings_.find(pid);
    if (found != doings_.end()) add(pid, std::exchange(found->second.call, {}));
}

void EventLog::signal(Pid from, Pid to, const Signal& signal) {
    if (signal.kind != SignalKind::reply) return add(from, describe(to, signal));
    if (from == Pid::nobody()) return add(from, "wakes " + brief(to.term()));
    if (from.term().is_port() && signal.term != "ok"_atom)
        add(from, fmt::format("answers {} {}", brief(to.term()), brief(signal.term)));
}

void EventLog::spawn(Pid parent, const Process& child) {
    const FunctionName* function = child.initial_call;
    add(parent, "spawns " + brief(child.pid.term()) +
                    (function != nullptr ? fmt::format(" on {}:{}/{}", brief(function->module),
                                                       brief(function->name), function->arity)
                                         : ""));
}

void EventLog::end(Pid pid, const ExitCause& cause) {
    doings_.erase(pid);
    add(pid, cause.kind == ExitCause::Kind::returned ? "ends" : "ends with " + brief(cause.reason));
}

void EventLog::add(Pid pid, const std::string& what) {
    if (what.empty()) return;
    const auto doing = doings_.find(pid);
    const bool has_place = doing != doings_.end() && !doing->second.place.empty();
    const std::chrono::duration<double, std::milli> time = world_.now - World::beginning;
    lines_.push_back(fmt::format("{:12.3f} ms  {:<10} {}{}\n", time.count(),
                                 pid == Pid::nobody() ? "a timer" : brief(pid.term()), what,
                                 has_place ? " (" + doing->second.place + ')' : ""));
    if (lines_.size() > most_) lines_.pop_front();
}

std::string EventLog::text() const { return fmt::format("{}", fmt::join(lines_, "")); }

}  // namespace joist
