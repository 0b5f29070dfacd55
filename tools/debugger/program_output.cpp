#include "tools/debugger/program_output.hpp"

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>
#include <vector>

#include "ports/drivers/console.hpp"
#include "tools/text/standard_streams.hpp"
#include "vm/term/bits.hpp"

namespace joist::debugger {
namespace {

std::string unwritten_bytes(const Console& console) {
    std::vector<Term> commands;
    console.inbox.each_from_newest([&commands](const Signal& signal) {
        if (signal.kind == SignalKind::port_command) commands.push_back(signal.term);
    });
    std::string bytes(console.gathered());
    std::ranges::reverse(commands);
    for (const Term command : commands) bits::append_bytes(bytes, bits::view(command));
    return bytes;
}

}  // namespace

std::error_code ProgramOutput::write(Stream stream, std::string_view bytes) {
    std::size_t& early = shown_early_[static_cast<std::size_t>(stream)];
    const std::size_t skipped = std::min(early, bytes.size());
    early -= skipped;
    return show(stream, bytes.substr(skipped));
}

void ProgramOutput::catch_up(Runtime& runtime) {
    for (const Stream stream : {Stream::output, Stream::error}) {
        const Port* port = runtime.ports().find(Runtime::console(stream));
        if (port == nullptr) continue;
        const std::string bytes = unwritten_bytes(static_cast<const Console&>(*port));
        std::size_t& early = shown_early_[static_cast<std::size_t>(stream)];
        if (bytes.size() <= early) continue;
        show(stream, std::string_view(bytes).substr(std::exchange(early, bytes.size())));
    }
    if (is_line_open_) show(Stream::output, "\n");
}

std::error_code ProgramOutput::show(Stream stream, std::string_view bytes) {
    if (is_muted_ || bytes.empty()) return {};
    if (stream == Stream::output) is_line_open_ = !bytes.ends_with('\n');
    return write_and_flush(stream == Stream::output ? stdout : stderr, bytes);
}

}  // namespace joist::debugger
