// A port whose connection carries one stream, which starts with a request in HTTP/1.1. Only the
// scheduler that is running the port may use it.
#pragma once

#include <memory>

#include "tools/load/streams/message_port.hpp"

namespace joist::load {

class SingleStreamPort : public MessagePort {
public:
    // The connection must have its stream already.
    SingleStreamPort(Pid main, const std::shared_ptr<StreamConnection>& shared,
                     OriginCache& origins, Offer offer)
        : MessagePort(main, shared),
          stream_(shared->streams.front()),
          transport_(origins, shared->traffic, offer) {}

protected:
    // What read_some() has read, and the end of it all. `error` is 0 if that was clean.
    virtual void take_bytes(std::string_view bytes) = 0;
    virtual void take_end(int error) = 0;

    const std::shared_ptr<MessageStream>& shared_stream() const { return stream_; }
    MessageStream& stream() const { return *stream_; }
    Transport& transport() { return transport_; }

    // Moves the request to the outbox, once the transport is open.
    void queue_request();
    // Reads until nothing is left, the stream is full, or other tasks should have a turn.
    void read_some();
    // True once the outbox is empty.
    bool write_some();
    // Ends the stream, with the cause that `error` has if it is not 0.
    void end_stream(std::string_view cause, int error = 0);

    void disconnect() override;
    void note_events(unsigned readiness) final { transport_.note_events(readiness); }

private:
    const std::shared_ptr<MessageStream> stream_;
    Transport transport_;
};

}  // namespace joist::load
