// What the ports of all streams have in common: the lock, the deadline of a wait, and waking the
// process. Only the scheduler that is running the port may use it.
#pragma once

#include <memory>

#include "ports/drivers/owned_port.hpp"
#include "tools/load/streams/stream_connection.hpp"
#include "tools/load/transport/alarm.hpp"

namespace joist::load {

class MessagePort : public OwnedPort {
public:
    // The owner is the main process, so that the port outlives a user's process that crashes.
    MessagePort(Pid main, std::shared_ptr<StreamConnection> shared)
        : OwnedPort(main), connection_(std::move(shared)) {}

    Instant now() const { return host().now(); }

protected:
    // These three run with the connection's mutex held. transfer() does all the I/O that can be
    // done now, and gives false once the port has no more to do, ever.
    virtual bool transfer() = 0;
    virtual void disconnect() = 0;
    virtual void note_events(unsigned readiness) = 0;

    StreamConnection& connection() const { return *connection_; }
    // The port must ask again each time that it runs.
    void run_by(Instant time) { alarm_.ring_by(host(), id, time); }
    // Advances the opening of a transport for a stream that waits for it, and ends the stream if
    // that fails. True once it is open.
    bool open_for(Transport& transport, MessageStream& stream);
    // For each time that the process sends. As a TCP socket does, the transport follows its process
    // to another scheduler.
    void note_sending(Transport& transport);

private:
    Term call(Caller caller, Term /*name*/, std::span<const Term> /*arguments*/) final {
        return caller.if_closed;
    }
    std::string name() const final { return connection_->endpoint.url(); }
    void become_ready(unsigned events) final { events_ |= events; }
    void time_out(TimerId timer) final;
    void proceed() final;
    void shut() final;
    Pid take_waiter();

    const std::shared_ptr<StreamConnection> connection_;
    Alarm alarm_;
    unsigned events_ = 0;  // since it last ran
    unsigned sends_ = 0;
};

}  // namespace joist::load
