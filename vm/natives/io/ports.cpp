// Ports and sockets. The drivers do the work, and the stand-ins put the requests to them.
#include "vm/native_api/delegation.hpp"
#include "vm/natives/catalogue.hpp"
#include "vm/signals/outgoing.hpp"
#include "vm/term/node.hpp"

namespace joist::natives {
namespace {

Result open_driver(Context& context, Args args) {
    const Term port = context.host().ports().open_port(args[0], context.process().pid);
    if (port.is_value()) context.process().links().peers.try_emplace(Pid(port));
    return context.checked(port);
}

Result call_port(Context& context, Args args) {
    if (is_of_other_run(args[0], Box::foreign_port)) return args[2];
    if (!args[0].is_port()) return context.badarg();
    const Term request = context.heap().tuple({context.process().pid.term(), args[1], args[2]});
    return signal_to(context.host(), Pid(args[0]), SignalKind::port_call, request)
               ? Context::await()
               : args[2];
}

Result ports(Context& context, Args /*args*/) {
    return context.heap().list(context.host().ports().open_ports());
}

using enum NativeKind;
constexpr NativeBody of_ports = in_stand_in<"joist_ports"_atom>;
constexpr NativeBody of_sockets = in_stand_in<"joist_sockets"_atom>;
constexpr auto ports_natives = std::to_array<Native>({
    {"joist_internal", "open_driver", 1, effect, open_driver,
     "Opens a port, linked to the caller, that has yet to be told what to do."},
    {"joist_internal", "call_port", 3, effect, call_port,
     "Waits for a port's answer to a request; gives the last argument if the port is closed."},
    {"erlang", "ports", 0, effect, ports, "Every open port."},
    {"erlang", "open_port", 2, effect, of_ports,
     "Starts a program or a linked-in driver: see [ports.md](ports.md)."},
    {"erlang", "port_close", 1, effect, of_ports, "Closes a port."},
    {"erlang", "port_command", 2, effect, of_ports,
     "Sends a port iodata, waiting if its queue is full."},
    {"erlang", "port_command", 3, effect, of_ports,
     "As `port_command/2`; with `nosuspend`, gives `false` in place of waiting."},
    {"erlang", "port_connect", 2, effect, of_ports,
     "Gives a port another owner, and links the two."},
    {"erlang", "port_info", 1, effect, of_ports, "The facts of a port, or `undefined`."},
    {"erlang", "port_info", 2, effect, of_ports, "One fact of a port, or `undefined`."},
    {"os", "cmd", 1, effect, of_ports, "What a shell command prints."},
    {"os", "cmd", 2, effect, of_ports,
     "As `cmd/1`, with the options `max_size` and `exception_on_failure`."},
    {"inet", "setopts", 2, effect, of_sockets, "Sets options of a socket."},
    {"inet", "getopts", 2, effect, of_sockets, "Reads options of a socket."},
    {"inet", "port", 1, effect, of_sockets, "A socket's own port number."},
    {"inet", "sockname", 1, effect, of_sockets, "A socket's own address and port number."},
    {"inet", "peername", 1, effect, of_sockets, "Those of its peer."},
    {"inet", "close", 1, effect, of_sockets, "Closes a socket."},
    {"inet", "getstat", 1, effect, of_sockets,
     "The bytes that a socket has received, has sent and has yet to send."},
    {"inet", "getstat", 2, effect, of_sockets, "Some of `getstat/1`."},
    {"inet", "getaddr", 2, effect, of_sockets, "The first of `getaddrs/2`."},
    {"inet", "getaddr", 3, effect, of_sockets, "As `getaddr/2`, with a timeout."},
    {"inet", "getaddrs", 2, effect, of_sockets,
     "The addresses of a host, in the family `inet` or `inet6`."},
    {"inet", "getaddrs", 3, effect, of_sockets, "As `getaddrs/2`, with a timeout."},
    {"inet", "gethostname", 0, effect, in_system, "The machine's name."},
    {"joist_internal", "look_up_host", 2, effect, in_system, "Asks the system's resolver.",
     work::blocking},
    {"joist_internal", "make_tls_context", 2, effect, in_system,
     "Reads the certificates and the key for a `client` or a `server`, or to add to a context.",
     work::blocking},
});

}  // namespace

Table ports_table() { return ports_natives; }

}  // namespace joist::natives
