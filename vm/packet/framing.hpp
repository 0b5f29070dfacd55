// Finding where a packet ends in a stream of bytes. Any thread may use this.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "vm/term/term.hpp"

namespace joist::packet {

enum class Type : std::uint8_t {
    raw,
    one,
    two,
    four,  // the last three begin with a length of that many bytes
    line,
    asn1,
    sunrm,
    cdr,
    fcgi,
    tpkt,
    http,
    http_bin,  // a request line or a status line
    httph,
    httph_bin,  // a header, or the end of them
};

// From the name that Erlang gives it.
std::optional<Type> type_named(Term name);

struct Limits {
    std::size_t packet_size = 0;  // of the body; 0 for none
    std::size_t line_length = 0;  // a longer line is cut there; 0 for none
    char delimiter = '\n';
};

struct Frame {
    enum class Status : std::uint8_t { whole, partial, invalid };

    Status status;
    std::size_t size = 0;     // in all; for a partial one, 0 if that is not known yet
    std::size_t header = 0;   // the bytes at its start that are not handed on
    std::size_t padding = 0;  // and those at its end
};

// The first packet in `bytes`.
Frame measure(Type type, std::string_view bytes, const Limits& limits);

}  // namespace joist::packet
