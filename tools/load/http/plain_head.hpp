// Reads the head of a reply in HTTP/1.1 in one quick pass, if it is of the usual kind: written
// strictly by the rules, final, and with a Content-Length. Any other head is left to the general
// parser, so nothing is ever refused here. Any thread may use this.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "tools/load/http/reply.hpp"

namespace joist::load {

struct PlainHead {
    std::size_t size = 0;  // with the empty line that ends it
    std::uint64_t body_size = 0;
    bool keeps_alive = true;
};

// Sets the reply's status and fields, which mean nothing if there is no result. There is none
// unless the whole head is at the start of `bytes`, and it and its body are within their limits.
std::optional<PlainHead> read_plain_head(std::string_view bytes, const ReplyOptions& options,
                                         Reply& reply);

}  // namespace joist::load
