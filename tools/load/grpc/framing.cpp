#include "tools/load/grpc/framing.hpp"

#include <charconv>
#include <utility>

#include "tools/load/grpc/statuses.hpp"
#include "tools/load/http/content_encoding.hpp"
#include "tools/load/http/url.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

constexpr std::size_t prefix_bytes = 5;

std::size_t length_in(std::string_view prefix) {
    std::size_t length = 0;
    for (const char byte : prefix.substr(1)) length = length << 8 | static_cast<std::uint8_t>(byte);
    return length;
}

// Moves bytes off the front until `out` has that size. False if there were too few.
bool fill_to(std::string& out, std::size_t size, std::string_view& bytes) {
    const std::string_view part = bytes.substr(0, size - out.size());
    bytes.remove_prefix(part.size());
    return (out += part).size() == size;
}

// Gives the cause of an error, or "".
std::string_view decompress(const MessageStream& stream, std::string& message) {
    const std::string coding = in_lower_case(stream.head.field("grpc-encoding").value_or(""));
    if (coding.empty() || coding == "identity") return "bad_encoding";
    const std::string_view cause = decode_content(coding, message, stream.most_message_bytes);
    return cause == "body_too_large" ? "message_too_large" : cause;
}

// Ends the stream unless its head is that of a reply in gRPC.
void judge_head(MessageStream& stream, Instant now) {
    if (stream.head.status != 200) return stream.finish({bad_status, now});
    const std::string type = in_lower_case(stream.head.field("content-type").value_or(""));
    if (type.substr(0, type.find_first_of("+;")) != "application/grpc")
        stream.finish({"not_grpc", now});
}

}  // namespace

void append_grpc_message(std::string& out, std::string_view message) {
    JOIST_ASSERT(message.size() <= UINT32_MAX);
    out += '\0';
    for (int shift = 24; shift >= 0; shift -= 8) out += static_cast<char>(message.size() >> shift);
    out += message;
}

// A status in the head counts only if nothing follows the head, which is not known yet.
void GrpcReader::take_head(MessageStream& stream, Instant now) {
    if (!stream.head.field("grpc-status")) judge_head(stream, now);
}

void GrpcReader::take_body(MessageStream& stream, std::string_view bytes, Instant now) {
    if (bytes.empty()) return;
    if (!std::exchange(has_body_, true) && stream.head.field("grpc-status"))
        judge_head(stream, now);
    stream.is_mid_message = true;
    while (!stream.end && fill_to(prefix_, prefix_bytes, bytes)) {
        const std::size_t length = length_in(prefix_);
        if (static_cast<std::uint8_t>(prefix_[0]) > 1 ||
            (stream.has_one_reply && stream.received != 0))
            return stream.finish({"bad_reply", now});
        if (length > stream.most_message_bytes) return stream.finish({"message_too_large", now});
        if (!fill_to(message_, length, bytes)) return;
        const std::string_view cause = prefix_[0] != 0 ? decompress(stream, message_) : "";
        if (!cause.empty()) return stream.finish({cause, now});
        prefix_.clear();
        stream.is_mid_message = !bytes.empty();
        stream.deliver({.data = std::exchange(message_, {}), .arrived = now});
    }
}

void GrpcReader::take_end(MessageStream& stream, Instant now) {
    if (!has_body_ && stream.trailers.fields.empty() && stream.head.field("grpc-status"))
        stream.trailers.fields = std::exchange(stream.head.fields, {});
    const std::string_view text = stream.trailers.field("grpc-status").value_or("");
    std::size_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size())
        return stream.finish({"bad_reply", now});
    if (number >= grpc_causes.size()) number = grpc_status::unknown;
    const int code = static_cast<int>(number);
    const bool lacks_reply = !prefix_.empty() || (stream.has_one_reply && stream.received == 0);
    if (code == grpc_status::ok && stream.head.status != 200)
        return stream.finish({bad_status, now});
    if (code == grpc_status::ok && lacks_reply) return stream.finish({"bad_reply", now});
    // The server was told the deadline, so its giving up is the same event as the client's.
    const std::string_view cause = code == grpc_status::deadline_exceeded ? timeout_cause
                                   : GrpcStatuses(stream.expected_statuses)[number]
                                       ? stream_ended
                                       : grpc_causes[number];
    stream.finish(
        {cause, now, code, unescaped(stream.trailers.field("grpc-message").value_or(""))});
}

}  // namespace joist::load
