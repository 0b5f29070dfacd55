#include "ports/simulation/crashes.hpp"

#include <set>

#include "vm/term/map.hpp"

namespace joist {
namespace {

// Follows the end of a process along the links that it will take down.
class ExitCascade {
public:
    ExitCascade(Runtime& runtime, const Process& first)
        : runtime_(runtime), reached_{first.pid}, dying_{&first} {}

    bool is_observed() {
        while (!is_observed_ && !dying_.empty()) {
            const Process& process = *dying_.back();
            dying_.pop_back();
            follow(process);
        }
        return is_observed_;
    }

private:
    void follow(const Process& process) {
        if (const ProcessExtension* extension = process.extension_if_any()) {
            for (const auto& [id, watcher] : extension->monitors.monitored_by)
                follow_monitor(watcher.other);
            for (const auto& [other, link] : extension->links.peers) {
                if (link.is_active()) follow_link(other);
            }
        }
        process.inbox.each_from_newest([this](const Signal& signal) {
            if (signal.kind == SignalKind::monitor) follow_monitor(Pid(signal.term[0]));
            if (signal.kind == SignalKind::link) follow_link(Pid(signal.term));
        });
    }

    // The process of an open file watches its opener only to know when to close.
    void follow_monitor(Pid pid) {
        const Process* watcher = runtime_.processes().find(pid);
        if (watcher == nullptr) return;
        const FunctionName* function = watcher->initial_call;
        is_observed_ |= function == nullptr || function->module != "joist_open_file"_atom;
    }

    // The end of the main process fails the run by itself.
    void follow_link(Pid pid) {
        const Process* other = runtime_.processes().find(pid);
        if (other == nullptr || !reached_.insert(pid).second) return;
        is_observed_ |= other->traps_exits || pid == runtime_.main();
        dying_.push_back(other);
    }

    Runtime& runtime_;
    std::set<Pid> reached_;
    std::vector<const Process*> dying_;
    bool is_observed_ = false;
};

}  // namespace

// An exit is usually on purpose. But OTP turns the errors of its own processes into exits, and a
// call to one of its behaviours fails with the exit {Why, {Module, Function, Arguments}}.
bool is_crash(const Process& process, const ExitCause& cause) {
    if (cause.kind != ExitCause::Kind::exit) return cause.kind == ExitCause::Kind::error;
    const Term reason = cause.reason;
    if (reason == "normal"_atom || reason == "shutdown"_atom) return false;
    if (reason.is_tuple(2) && reason[0] == "shutdown"_atom) return false;
    const bool is_failed_call = reason.is_tuple(2) && reason[1].is_tuple(3) &&
                                reason[1][0].is_atom() && reason[1][1].is_atom() &&
                                reason[1][2].is_list();
    const Term dictionary = process.dictionary;
    return is_failed_call ||
           (!dictionary.is_nil() && map::get(dictionary, "$initial_call"_atom).is_value());
}

bool is_unobserved_crash(Runtime& runtime, const Process& process, const ExitCause& cause) {
    return is_crash(process, cause) && !ExitCascade(runtime, process).is_observed();
}

}  // namespace joist
