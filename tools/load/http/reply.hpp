// A reply, and the reading of one in HTTP/1.1. One thread at a time may use each of these.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace joist::load {

// The limit on the status line and the headers, together with those of any 1xx replies and the
// trailers.
constexpr std::size_t most_head_bytes = std::size_t{64} << 10;

struct Reply {
    // Calls `visit` with each name, in lower case, and value.
    void each_field(auto visit) const {
        for (std::string_view rest = fields; !rest.empty();) {
            const std::size_t colon = rest.find(':');
            const std::size_t end = rest.find('\n', colon);
            visit(rest.substr(0, colon), rest.substr(colon + 2, end - colon - 2));
            rest.remove_prefix(end + 1);
        }
    }
    // The value of the last field of that name.
    std::optional<std::string_view> field(std::string_view name) const;
    // Undoes every coding that the fields name. Gives the cause of an error, or "".
    std::string_view decode_body(std::size_t most_bytes);

    int status = 0;
    std::string fields;  // lines of `name: value`
    std::string body;
};

struct ReplyOptions {
    bool has_no_body = false;  // as after HEAD
    // Only the status and the fields that the client itself needs are kept.
    bool is_discarded = false;
    std::size_t most_body_bytes = 0;
};

class ReplyReader {
public:
    // `reply` must be empty, and last as long as the reader.
    static std::unique_ptr<ReplyReader> start(Reply& reply, ReplyOptions reply_options);
    virtual ~ReplyReader() = default;

    // These take the bytes that have arrived, and the end of the connection. Both return the cause
    // of an error, or "".
    virtual std::string_view take(std::string_view bytes) = 0;
    virtual std::string_view take_end() = 0;

    // The status and the fields have been read.
    virtual bool has_head() const = 0;
    virtual bool is_done() const = 0;
    // Once it is done: the bytes that came after the reply.
    virtual std::string_view rest() const = 0;
    // Once it is done: the connection can carry another request.
    virtual bool keeps_alive() const = 0;
};

}  // namespace joist::load
