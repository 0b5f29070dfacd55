// The lines of an HTTP/1 head, as the terms that Erlang gives them. For the thread that owns the
// arena.
#pragma once

#include "vm/packet/framing.hpp"
#include "vm/term/arena.hpp"

namespace joist::packet {

// `type` is one of the four for HTTP, and `line` a whole packet of it. Gives `http_request`,
// `http_response`, `http_header`, `http_eoh` or `http_error`.
Term read_http(Arena& arena, Type type, std::string_view line);

}  // namespace joist::packet
