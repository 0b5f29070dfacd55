// gRPC's framing of messages in a body, and its status in the trailers. One thread at a time may
// use a reader.
#pragma once

#include <string>
#include <string_view>

#include "tools/load/streams/body_reader.hpp"

namespace joist::load {

// `message` must be under 4 GiB.
void append_grpc_message(std::string& out, std::string_view message);

// It ends the stream with `stream_ended` if the status is an expected one.
class GrpcReader final : public BodyReader {
public:
    void take_head(MessageStream& stream, Instant now) override;
    void take_body(MessageStream& stream, std::string_view bytes, Instant now) override;
    void take_end(MessageStream& stream, Instant now) override;

private:
    std::string prefix_;  // of the message that is arriving: a flag, and its length
    std::string message_;
    bool has_body_ = false;
};

}  // namespace joist::load
