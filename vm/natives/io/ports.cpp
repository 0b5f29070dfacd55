// Ports and sockets. The drivers do the work, and built-in modules send them the requests.
#include "vm/native_api/delegation.hpp"
#include "vm/natives/groups.hpp"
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
constexpr NativeBody of_ports = in_builtin_module<"joist_ports"_atom>;
constexpr NativeBody of_sockets = in_builtin_module<"joist_sockets"_atom>;
constexpr auto ports_natives = std::to_array<Native>({
    {"joist_internal:open_driver(Driver) -> Port", effect, open_driver,
     "Opens a port of `Driver`, linked to the caller, which then waits for its first request."},
    {"joist_internal:call_port(Port, Request, IfClosed) -> Reply", effect, call_port,
     "Sends `Port` a request and waits for its reply, or returns `IfClosed` if the port is "
     "closed."},
    {"erlang:ports() -> Ports", effect, ports, "Lists every open port."},
    {"erlang:open_port(What, Options) -> Port", effect, of_ports,
     "Starts a [child program](ports.md#programs) or a linked-in driver, with the caller as the "
     "port's owner."},
    {"erlang:port_close(Port) -> true", effect, of_ports,
     "Closes `Port`. The bytes in its queue are still written."},
    {"erlang:port_command(Port, IoData) -> true", effect, of_ports,
     "Sends `IoData` to `Port`, and waits if the port's queue is full."},
    {"erlang:port_command(Port, IoData, Options) -> Boolean", effect, of_ports,
     "Sends `IoData` to `Port`. With `[nosuspend]` it returns `false` rather than wait for a full "
     "queue."},
    {"erlang:port_connect(Port, Pid) -> true", effect, of_ports,
     "Makes `Pid` the owner of `Port`, and links the two."},
    {"erlang:port_info(Port) -> [{Item, Value}] | undefined", effect, of_ports,
     "Describes `Port`, or returns `undefined` if it is closed."},
    {"erlang:port_info(Port, Item) -> {Item, Value} | undefined", effect, of_ports,
     "Returns one property of `Port`, such as `connected` or `queue_size`, unless it is closed."},
    {"os:cmd(Command) -> Output", effect, of_ports,
     "Runs `Command` in `/bin/sh`, and returns its standard output and error as a string."},
    {"os:cmd(Command, Options) -> Output", effect, of_ports,
     "Runs `Command` in `/bin/sh`, and returns what it prints. In the map `Options`, `max_size` "
     "limits the bytes, and `exception_on_failure` makes a failed command raise."},
    {"inet:setopts(Socket, Options) -> ok | {error, Reason}", effect, of_sockets,
     "Sets [options](ports.md#sockets) of a socket."},
    {"inet:getopts(Socket, Names) -> {ok, Options} | {error, Reason}", effect, of_sockets,
     "Reads the [options](ports.md#sockets) of a socket that `Names` lists."},
    {"inet:port(Socket) -> {ok, Port} | {error, Reason}", effect, of_sockets,
     "Returns the local port number of a socket."},
    {"inet:sockname(Socket) -> {ok, {Address, Port}} | {error, Reason}", effect, of_sockets,
     "Returns the local address and port number of a socket."},
    {"inet:peername(Socket) -> {ok, {Address, Port}} | {error, Reason}", effect, of_sockets,
     "Returns the address and port number that a socket is connected to."},
    {"inet:close(Socket) -> ok", effect, of_sockets, "Closes a socket of any kind."},
    {"inet:getstat(Socket) -> {ok, [{Name, Bytes}]} | {error, einval}", effect, of_sockets,
     "Counts the bytes that a socket has received (`recv_oct`), has sent (`send_oct`) and has yet "
     "to send (`send_pend`)."},
    {"inet:getstat(Socket, Names) -> {ok, [{Name, Bytes}]} | {error, einval}", effect, of_sockets,
     "Returns those of a socket's counts `recv_oct`, `send_oct` and `send_pend` that `Names` "
     "lists."},
    {"inet:getaddr(Host, Family) -> {ok, Address} | {error, Reason}", effect, of_sockets,
     "Looks up the first address of `Host` in the family `inet` or `inet6`."},
    {"inet:getaddr(Host, Family, Timeout) -> {ok, Address} | {error, Reason}", effect, of_sockets,
     "Looks up the first `inet` or `inet6` address of `Host`, within `Timeout` milliseconds."},
    {"inet:getaddrs(Host, Family) -> {ok, Addresses} | {error, Reason}", effect, of_sockets,
     "Looks up every address of `Host` in the family `inet` or `inet6`."},
    {"inet:getaddrs(Host, Family, Timeout) -> {ok, Addresses} | {error, Reason}", effect,
     of_sockets,
     "Looks up every `inet` or `inet6` address of `Host`, within `Timeout` milliseconds."},
});

}  // namespace

NativeGroup groups::ports() { return {"Ports and output", ports_natives}; }

}  // namespace joist::natives
