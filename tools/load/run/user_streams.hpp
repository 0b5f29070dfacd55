// The WebSockets, streams of events and gRPC calls that one user has open. Only the scheduler that
// is running the user's process may touch them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/load/run/user.hpp"
#include "tools/load/streams/stream_connection.hpp"
#include "tools/load/streams/websocket_frames.hpp"
#include "tools/protobuf/interface.hpp"
#include "vm/term/identity.hpp"

namespace joist::load {

class LoadTest;

// The user's side of a MessageStream.
struct OpenStream {
    ReferenceId id = ReferenceId::none;  // of the script's handle
    Protocol protocol = Protocol::none;
    std::string name;    // of the step that opened it
    std::string url;     // as the script gave it
    std::string origin;  // as reports show it
    std::shared_ptr<StreamConnection> connection;
    std::shared_ptr<MessageStream> stream;
    const protobuf::Method* method = nullptr;  // for gRPC
    std::size_t fragment_bytes = 0;            // for a WebSocket that splits what it sends
    bool is_kept = false;                      // from one iteration to the next
    bool is_of_setup = false;                  // the user's own, whose value may hold the handle
    bool has_failed = false;                   // as the script knows
    bool is_end_known = false;                 // the script has been told how it ended
    bool has_sent_all = false;                 // in gRPC
};

// A native's wait for a stream.
struct StreamWait {
    std::shared_ptr<OpenStream> open{};
    std::string_view verb{};  // in the place of a method, for reports
    // It counts as a request only if it fails. A success goes in this row, if there is one, and is
    // left out of the totals.
    bool is_untimed = false;
    std::string row{};
    bool has_phases = false;
    bool may_time_out = false;  // and leave the stream open
    bool may_end = false;
    std::optional<std::string> event{};         // the only type of server-sent event that matches
    std::optional<Endpoint> cookie_endpoint{};  // whose cookies the head of the reply sets

    OpenStep step{};
    bool has_told_port = false;
    StreamMessage message{};  // the last that was taken
    // The script's fun is judging that message. Since it may never return, the step does not hold
    // up the end of the run meanwhile.
    bool is_matching = false;
    std::unique_ptr<protobuf::Reflection> reflection{};
    bool is_older_reflection = false;
};

// A user's way to one gRPC server.
struct GrpcChannel {
    std::string url;
    Url parsed;
    std::shared_ptr<StreamConnection> connection;
};

struct UserStreams {
    std::vector<std::shared_ptr<OpenStream>> open;  // oldest first
    std::vector<GrpcChannel> channels;
    std::unique_ptr<StreamWait> wait;
    // How late the iteration is, if only untimed steps have come since it was due.
    Duration carried_wait{};
};

// Adds to the metrics what the connection has carried since the last time. Its mutex must be held.
void count_traffic(LoadTest& test, Host& host, StreamConnection& connection);

// Ends the stream from this side, unless it has been already. The code is for a WebSocket.
void release_stream(LoadTest& test, Host& host, OpenStream& open, int code = close_code::normal,
                    std::string_view reason = "");
// Closes the user's connections for gRPC that carry no open stream, oldest first, until no more
// than `most` are left.
void close_idle_channels(LoadTest& test, Host& host, UserStreams& streams, std::size_t most);

// Releases the stream, and takes it from the user. If it had failed and the script had not been
// told, that counts as a failed request, and this gives the cause.
std::string_view close_stream(LoadTest& test, Host& host, User& user,
                              const std::shared_ptr<OpenStream>& open,
                              int code = close_code::normal, std::string_view reason = "");

// These three are for a user that has `streams`. At the end of an iteration, those that are not
// kept are closed. A user is set up again if a stream of its set-up has failed.
void end_streams_of_iteration(LoadTest& test, Host& host, User& user);
// Closes the kept ones too, and the connections of gRPC.
void close_all_streams(LoadTest& test, Host& host, User& user);
// The user's process has ended, perhaps in a wait. A user that goes on in another process keeps
// what it would keep for its next iteration.
void abandon_streams(LoadTest& test, Host& host, User& user);

}  // namespace joist::load
