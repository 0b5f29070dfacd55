// Writing to standard output and standard error, through their ports.
#include "vm/host/host.hpp"
#include "vm/native_api/context.hpp"
#include "vm/native_api/restartable.hpp"
#include "vm/natives/groups.hpp"
#include "vm/term/bit_syntax.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/print.hpp"

namespace joist::natives {
namespace {

// The arguments are the binary, and the value to give.
template <Stream stream>
Result put(Context& context, Args args) {
    if (!args[0].is_value()) return context.checked(args[0]);
    if (!context.has_host()) return context.resume(put<stream>, {args[0], args[1]});
    context.charge(bits::size_of(args[0]) / 64);
    Host& host = context.host();
    switch (host.ports().port_command(host.ports().console(stream), args[0])) {
    case PortState::ready: return args[1];
    case PortState::busy:
        host.ports().port_sync(host.ports().console(stream), context.process().pid, args[1]);
        return Context::await();
    case PortState::closed: break;
    }
    return context.error("terminated"_atom);
}

template <Stream stream, bool ends_line>
Result write_console(RestartableContext& context, Args args) {
    Arena& heap = context.heap();
    const std::array parts{args[0], bits::from_bytes(heap, ends_line ? "\n" : "")};
    const Term text = bits::format(heap, parts);
    return put<stream>(*context.commit(), std::array{text, "ok"_atom}.data());
}

Result display(RestartableContext& context, Args args) {
    Arena& heap = context.heap();
    const Term shown = bits::is_binary(args[0])
                           ? bits::from_bytes(heap, to_string(args[0], max_bitstring_bits / 8))
                           : args[0];
    if (!shown.is_value()) return context.checked(shown);
    const std::array parts{shown, bits::from_bytes(heap, "\n")};
    const Term text = bits::format(heap, parts);
    return put<Stream::output>(*context.commit(), std::array{text, "true"_atom}.data());
}

Result write_for_server(RestartableContext& context, Args args) {
    return args[0] == "user"_atom ? write_console<Stream::output, false>(context, args + 1)
                                  : write_console<Stream::error, false>(context, args + 1);
}

using enum NativeKind;
constexpr auto console_natives = std::to_array<Native>({
    {"console:print(Term) -> ok", effect, restartable<write_console<Stream::output, true>>,
     "Writes a line to standard output: a binary as it is, any other term as Erlang prints it. "
     "Raises `terminated` once a write has failed."},
    {"console:write(Term) -> ok", effect, restartable<write_console<Stream::output, false>>,
     "Writes to standard output without a newline: a binary as it is, any other term as Erlang "
     "prints it."},
    {"console:error(Term) -> ok", effect, restartable<write_console<Stream::error, true>>,
     "Writes a line to standard error: a binary as it is, any other term as Erlang prints it."},
    {"joist_internal:write(Server, Term) -> ok", effect, restartable<write_for_server>,
     "Writes `Term` to standard output if `Server` is `user`, and otherwise to standard error."},
    {"erlang:display(Term) -> true", effect, restartable<display>,
     "Writes `Term` to standard output on one line, without going through an I/O server."},
});

}  // namespace

NativeGroup groups::console() { return {"Ports and output", console_natives}; }

}  // namespace joist::natives
