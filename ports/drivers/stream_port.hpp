// What sockets and child programs share: framing, and back-pressure both ways. Nothing is read
// unless the driver wants a packet, and a process that sends to a full queue waits. What is in
// that queue when the port closes is still written, for as long as its reader is there.
#pragma once

#include <vector>

#include "ports/drivers/byte_queue.hpp"
#include "ports/drivers/owned_port.hpp"
#include "ports/system/channel.hpp"
#include "vm/packet/framing.hpp"

namespace joist {

class StreamPort : public OwnedPort {
public:
    // For a packet whose size no option limits.
    static constexpr std::size_t most_packet_bytes = std::size_t{64} << 20;

    using OwnedPort::OwnedPort;

    std::size_t held_bytes() const override {
        return OwnedPort::held_bytes() + input_.held_bytes() + output_.held_bytes();
    }

protected:
    struct Watermarks {
        std::size_t high = 8192;  // past it, senders wait
        std::size_t low = 4096;   // until it is down to this
    };

    // Null while there is none.
    virtual Channel* channel() = 0;
    virtual bool wants_input() = 0;
    // Takes a packet off the front, or gives 0 if there is no whole one. It may close the port.
    virtual std::size_t consume(std::string_view bytes) = 0;
    // `error` is 0 for a clean end, after which `rest` is what made no packet.
    virtual void end_input(int error, std::string_view rest) = 0;
    virtual void fail_output(int error) = 0;
    // All that was accepted has been written.
    virtual void end_output() {}
    // Queued bytes are being dropped after the program has ended, so no process can be told.
    virtual void report_loss(std::size_t bytes) = 0;

    void become_ready(unsigned readiness) override;
    void time_out(TimerId timer) override;
    // The driver must first have its descriptors watched by this scheduler.
    void wind_up() override;
    std::size_t unwritten_bytes() const override { return output_.size(); }

    void pump_input();
    void pump_output();
    // For a port that is closed: a reader that answers would stop once its answers had filled the
    // channel. Says whether there was anything.
    bool discard_input(Channel& from);
    // Between the end of the program and wind_up(), a closed port with queued bytes leaves its
    // input alone. A reader that went on and then left would seem to have left while the program
    // ran.
    bool awaits_wind_up() const {
        return !output_.empty() && !is_winding_up_ && port_host().is_stopping();
    }
    // What has been read and has made no packet yet, for a channel that takes over the input.
    ByteQueue take_input();
    // Adds the length that the type wants. Gives 0, EINVAL, EMSGSIZE, or ENOMEM; an error of the
    // channel goes to fail_output().
    int queue_output(Term iodata, packet::Type type);
    // Gives `value`, or none() if the caller must wait for room, and then gets it.
    Term when_room(Caller caller, Term value, Term timeout = "infinity"_atom);
    bool is_full() const { return output_.size() > watermarks.high; }
    // Gives up on the output. A waiting sender gets `value`, or else its answer for a closed port.
    void drop_output(Term value = Term::none());
    void release_senders(Term value);
    virtual void time_out_sender() {}
    // On BEAM the first process to wait for a socket is `waiting`, and only the rest `suspended`.
    virtual bool suspends_first_sender() const { return true; }

    Watermarks watermarks;
    bool has_input_ended = false;
    bool delays_output = false;  // so that all that one run of the port accepts is one write

private:
    struct Sender {
        Caller caller;
        Term value;
        bool is_suspended;
    };

    void release(Sender& sender, Term value);
    std::string_view hand_over(std::string_view bytes);
    std::string_view write_some(std::string_view bytes);

    ByteQueue input_;
    ByteQueue output_;
    std::vector<Sender> senders_;
    int output_error_ = 0;
    bool was_full_ = false;  // before the latest write was queued
    bool is_winding_up_ = false;
    bool may_read_ = true;
    bool may_write_ = true;
    bool has_hung_up_ = false;
};

}  // namespace joist
