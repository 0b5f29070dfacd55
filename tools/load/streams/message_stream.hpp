// A stream of messages to and from a server: a WebSocket, server-sent events or a gRPC call. A
// user's process and a port share it, and each may touch it only while it holds the mutex of the
// StreamConnection that carries it.
//
// The process adds to the outbox, says what it waits for, and tells the port. The port does the
// I/O, reads the clock as things arrive, and wakes the process once the wait has an outcome. It is
// also the port that enforces the deadline, after it has read what there is to read.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/load/http/reply.hpp"
#include "tools/load/transport/phase_clock.hpp"

namespace joist::load {

// The cause with which a stream ends when nothing is wrong. It still fails a wait for a message.
constexpr std::string_view stream_ended = "stream_ended";
// The server answered the request for a stream with another status than the one that opens it.
constexpr std::string_view bad_status = "bad_status";

struct StreamMessage {
    std::string data{};
    std::string event{};  // this and the next are for a server-sent event
    std::string id{};
    bool is_binary = false;  // for a WebSocket's
    Instant arrived{};
};

struct StreamEnd {
    std::string_view cause;  // its text outlasts the run
    Instant time;
    // These two are those of a WebSocket's close frame, or of gRPC's status.
    std::optional<int> code{};
    std::string reason{};
};

enum class Awaited : std::uint8_t { nothing, opening, sending, message, pong, end };

struct WaitOutcome {
    std::string_view cause;  // empty if what was awaited has come
    Instant time;
};

class MessageStream {
public:
    // Past this much, the port reads no more until the script has taken some messages.
    static constexpr std::size_t most_unread_bytes = std::size_t{1} << 20;

    // For the process.
    void begin_wait(Awaited what, Instant until);
    void end_wait() { awaited = Awaited::nothing; }
    // Empty for as long as the wait must go on.
    std::optional<WaitOutcome> outcome() const;
    bool has_message() const { return next_ != inbox_.size(); }
    StreamMessage take_message();
    void drop_messages();

    // For the port. The first end is the one that counts.
    void deliver(StreamMessage message);
    void finish(StreamEnd how);
    bool is_full() const { return unread_bytes_ > unread_limit; }
    std::string_view unsent() const { return std::string_view(outbox).substr(sent); }
    // Once the port has read what had arrived, and before it sends what is new in the outbox.
    void drop_earlier_messages();

    // The process sets these before the port sees the stream.
    std::string request;  // in HTTP/1.1; or for gRPC the metadata, as lines of `name: value`
    std::string target;   // which then never changes, so the process may read it with no lock
    std::size_t most_message_bytes = 0;
    bool discards = false;  // the messages that come while none is awaited
    // These three are for a gRPC call.
    bool has_one_reply = false;
    std::uint32_t expected_statuses = 1;  // a bit for each code
    Instant expires = Instant::max();

    // From the process.
    std::string outbox;
    std::size_t unread_limit = most_unread_bytes;
    Instant deadline;         // of the wait
    std::uint32_t pings = 0;  // how many it has sent, which is also what the last one holds
    Awaited awaited = Awaited::nothing;
    // The port clears these two. No message that came before a request is a reply to it.
    bool drops_earlier = false;
    bool is_sending = false;
    bool ends_sending = false;  // after what is in the outbox
    bool is_released = false;   // the process is done with it, and has set `end`

    // From the port.
    bool is_carried = false;
    bool is_mid_message = false;  // as of the last read before drop_earlier_messages()
    bool is_paused = false;       // it must be told when the stream is no longer full
    std::size_t sent = 0;         // of the outbox
    std::uint64_t received = 0;   // messages, whether they were kept or not
    Reply head;
    Reply trailers;
    PhaseClock clock;
    std::optional<Instant> opened;
    std::optional<Instant> ponged;
    std::optional<Instant> timed_out;
    std::optional<StreamEnd> end;

private:
    std::optional<Instant> arrival() const;

    std::vector<StreamMessage> inbox_;
    std::size_t next_ = 0;  // those before it have been taken
    std::size_t unread_bytes_ = 0;
    bool drops_next_ = false;  // since it had begun to arrive before a request
};

}  // namespace joist::load
