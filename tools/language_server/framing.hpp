// The base protocol of a language server: each message is a header, an empty line and a body of
// JSON. One thread at a time may use a reader.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace joist::lsp {

// docs/limits.md lists the same figures.
constexpr std::size_t max_header_bytes = 8192;
constexpr std::size_t max_body_bytes = std::size_t{64} << 20;
constexpr std::size_t max_json_depth = 200;

struct Frame {
    enum class Kind : std::uint8_t {
        body,
        refused,  // the body will be skipped, and the next message read
        lost,     // there is no telling where the next message starts
    };

    Kind kind;
    std::string text;  // the body, or else what is wrong
};

class FrameReader {
public:
    void add(std::string_view bytes);
    // Nothing until more bytes are added. It must not be called after a frame that is `lost`.
    std::optional<Frame> next();

private:
    std::string_view unread() const { return std::string_view(buffer_).substr(used_); }
    // Gives a frame only for a header that is at fault.
    std::optional<Frame> read_header();

    std::string buffer_;
    std::size_t used_ = 0;
    std::optional<std::size_t> body_bytes_;  // set between a header and the end of its body
    std::uint64_t bytes_to_skip_ = 0;
};

std::string framed(std::string_view body);

// An editor may hold text that JSON cannot: bytes that are not UTF-8, or half of a surrogate pair.
// Each becomes U+FFFD, so that the message is not lost. Gives nothing past max_json_depth.
std::optional<std::string> parsable_json(std::string_view body);

}  // namespace joist::lsp
