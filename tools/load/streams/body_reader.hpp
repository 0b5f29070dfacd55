// Cuts the body of a reply into a stream's messages, whichever version of HTTP brings it. It is
// used under the mutex that guards the stream.
#pragma once

#include "tools/load/streams/message_stream.hpp"

namespace joist::load {

// Any of its functions may end the stream, and none is called after that.
class BodyReader {
public:
    virtual ~BodyReader() = default;

    // The stream has its `head` by the first of these, and its `trailers` by the last.
    virtual void take_head(MessageStream& stream, Instant now) = 0;
    virtual void take_body(MessageStream& stream, std::string_view bytes, Instant now) = 0;
    virtual void take_end(MessageStream& stream, Instant now) = 0;
};

}  // namespace joist::load
