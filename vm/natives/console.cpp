// Writing to standard output and standard error, through their ports.
#include "vm/natives/catalogue.hpp"
#include "vm/natives/context.hpp"
#include "vm/proc/host.hpp"
#include "vm/term/bits.hpp"
#include "vm/term/print.hpp"

namespace joist::natives {
namespace {

Result put(Context& context, Stream stream, const std::string& text, Term value) {
    const Term binary = bits::from_bytes(context.heap(), text);
    if (!binary.is_value()) return context.checked(binary);
    context.charge(text.size() / 8);
    Host& host = context.host();
    switch (host.port_command(host.console(stream), binary)) {
    case PortState::ready: return value;
    case PortState::busy:
        host.port_sync(host.console(stream), context.process().pid, value);
        return Context::await();
    case PortState::closed: break;
    }
    return context.error("terminated"_atom);
}

std::string printed(Term term) { return to_string(term, max_bitstring_bits / 8); }

template <Stream stream, bool ends_line>
Result write(Context& context, Args args) {
    std::string text;
    if (bits::is_binary(args[0])) {
        bits::append_bytes(text, bits::view(args[0]));
    } else {
        text = printed(args[0]);
    }
    if (ends_line) text += '\n';
    return put(context, stream, text, "ok"_atom);
}

Result display(Context& context, Args args) {
    return put(context, Stream::output, printed(args[0]) + '\n', "true"_atom);
}

Result write_for_server(Context& context, Args args) {
    return args[0] == "user"_atom ? write<Stream::output, false>(context, args + 1)
                                  : write<Stream::error, false>(context, args + 1);
}

using enum NativeKind;
constexpr auto table = std::to_array<Native>({
    {"console", "print", 1, effect, write<Stream::output, true>,
     "Writes a line to standard output: a binary as it is, any other term as Erlang prints it. "
     "Raises `terminated` once a write has failed."},
    {"console", "write", 1, effect, write<Stream::output, false>,
     "As `print/1`, without ending the line."},
    {"console", "error", 1, effect, write<Stream::error, true>, "As `print/1`, to standard error."},
    {"joist_internal", "write", 2, effect, write_for_server,
     "As `console:write/1`, to the stream of `user` or of `standard_error`."},
    {"erlang", "display", 1, effect, display, "Writes any term to standard output, on one line."},
});

}  // namespace

Table console_table() { return table; }

}  // namespace joist::natives
