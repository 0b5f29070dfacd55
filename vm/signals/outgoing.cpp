#include "vm/signals/outgoing.hpp"

#include "vm/assert.hpp"
#include "vm/signals/spawn.hpp"
#include "vm/term/node.hpp"

namespace joist {

Signal* copy_measured_to_signal(Context& context, SignalKind kind, Term term) {
    if (Signal* signal = std::exchange(context.prepared_signal, nullptr)) {
        signal->kind = kind;
        return signal;
    }
    Host& host = context.host();
    return effort::copy_or_abandon(
        context, [&] { return Signal::create_measured(host.blocks(), host.copier(), kind, term); },
        [term] { return term; });
}

// Of two servers that start at once, the one that does not get the name ends.
std::optional<Pid> find_named(Host& host, Term name) {
    const std::optional<Pid> found = host.names().whereis(name);
    if (found || !is_kernel_server(name)) return found;
    const Export& serve = host.code().entry("joist_kernel"_atom, "serve"_atom, 1);
    if (Process* server = prepare_process(host, serve.entry.load(), {&name, 1})) {
        server->initial_call = &serve;
        host.names().register_name(name, server->pid);
        host.processes().launch(*server);
    }
    return host.names().whereis(name);
}

Term new_reference(Context& context, Alias alias) {
    Process& self = context.process();
    const ReferenceId id = context.host().new_reference();
    self.mailbox.note_new_reference(id);
    if (alias == Alias::lasting || alias == Alias::until_reply)
        self.monitors().aliases.emplace(id, alias);
    return make_reference(context.heap(), id,
                          alias == Alias::none ? Term::small(0) : self.pid.term());
}

bool send_message(Context& context, Term to, Term message) {
    if (to.is_pid() || to.is_port()) [[likely]] {
        post(context, Pid(to), SignalKind::message, message);
        return true;
    }
    if (to.is_reference()) {
        const Term owner = reference_note(to);
        if (owner.is_pid())
            post(context, Pid(owner), SignalKind::aliased, context.heap().tuple({to, message}));
        return true;
    }
    if (to.is_foreign()) return !to.is_any_port() || !is_remote(to);
    const bool has_node = to.is_tuple(2) && to[1].is_atom();
    const Term name = has_node ? to[0] : to;
    if (!name.is_atom()) return false;
    if (has_node && to[1] != "nonode@nohost"_atom) return true;
    const std::optional<Pid> pid = find_named(context.host(), name);
    if (pid) post(context, *pid, SignalKind::message, message);
    return pid.has_value() || has_node;
}

bool link(Context& context, Pid other) {
    Process& self = context.process();
    if (other == self.pid) return true;
    auto& links = self.links().peers;
    const auto [position, is_new] = links.try_emplace(other);
    if (!is_new && position->second.is_active()) return true;
    position->second = {};
    if (signal_to(context.host(), other, SignalKind::link, self.pid.term())) return true;
    // The process was unlinked and has ended since; its exit signal may be on the way.
    links.erase(position);
    return false;
}

void unlink(Context& context, Pid other) {
    Process& self = context.process();
    if (self.extension_if_any() == nullptr) return;
    Links& links = self.links();
    const auto position = links.peers.find(other);
    if (position == links.peers.end() || !position->second.is_active()) return;
    position->second.unlinking = ++links.unlinks;
    const Term term = context.heap().tuple({self.pid.term(), Term::small(links.unlinks)});
    if (!signal_to(context.host(), other, SignalKind::unlink, term)) links.peers.erase(position);
}

Term down_message(Arena& arena, Term reference, Term watched, Term name, Term reason) {
    const Term item = name.is_nil() ? watched : arena.tuple({name, "nonode@nohost"_atom});
    return arena.tuple({"DOWN"_atom, reference,
                        watched.is_any_port() ? "port"_atom : "process"_atom, item, reason});
}

Term begin_monitoring(Context& context, Monitor other, const MonitorOptions& options) {
    const Term reference = new_reference(context, options.alias);
    OwnMonitor own{other};
    own.began_as_alias = options.alias != Alias::none;
    if (options.alias != Alias::lasting) own.alias = options.alias;
    if (options.tag.is_value())
        own.tag = std::make_unique<StoredTerm>(context.host().copier(), options.tag);
    context.process().monitors().monitoring.emplace(reference_id(reference), std::move(own));
    return reference;
}

Term monitor(Context& context, Term target, const MonitorOptions& options) {
    Process& self = context.process();
    Host& host = context.host();
    const Term name = target.is_atom() ? target : Term::nil();
    const Pid other = target.is_atom()      ? find_named(host, name).value_or(Pid::nobody())
                      : target.is_foreign() ? Pid::nobody()
                                            : Pid(target);
    // As on BEAM, a process that monitors itself gets neither a monitor nor an alias.
    if (other == self.pid) return new_reference(context);

    const Term reference = begin_monitoring(context, {other, name}, options);
    const Term request = context.heap().tuple({self.pid.term(), reference, name});
    if (other == Pid::nobody() || !signal_to(host, other, SignalKind::monitor, request)) {
        const Term reason = is_remote(target) ? "noconnection"_atom : "noproc"_atom;
        signal_to(host, self.pid, SignalKind::down,
                  down_message(context.heap(), reference, target, name, reason));
    }
    return reference;
}

bool demonitor(Context& context, Term reference) {
    ProcessExtension* extension = context.process().extension_if_any();
    if (extension == nullptr) return false;
    const auto removed = extension->monitors.monitoring.extract(reference_id(reference));
    if (removed.empty()) return false;
    if (const Pid other = removed.mapped().other; other != Pid::nobody()) {
        signal_to(context.host(), other, SignalKind::demonitor, reference);
    }
    return true;
}

Term group_leader_of(Context& context) {
    Pid& leader = context.process().group_leader;
    if (leader == Pid::nobody()) leader = find_named(context.host(), "user"_atom).value_or(leader);
    return leader == Pid::nobody() ? Term::none() : leader.term();
}

}  // namespace joist
