// What the natives of `ws`, `sse` and `grpc` have in common: a wait for a stream, which is a step
// of the test. A native begins a wait, posts it, and then polls until there is an outcome, with
// which it concludes. A StreamCaller lasts for one run of a native's body, on the user's scheduler.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tools/load/run/load_test.hpp"
#include "tools/load/run/user_streams.hpp"

namespace joist::load {

struct StreamCaller {
    explicit StreamCaller(Context& calling);

    // That of the running native's module.
    Protocol protocol() const;
    // Throws ArgumentError if the native was called by the fun of a `match`.
    void refuse_in_match() const;
    // Null if the user has no such stream, or has closed it. Throws ArgumentError for what cannot
    // be a handle, and in the fun of a `match`.
    std::shared_ptr<OpenStream> find(Term handle) const;
    // As find(), but throws ArgumentError instead of giving null.
    std::shared_ptr<OpenStream> need(Term handle) const;
    // The stream that is kept under that name and URL, unless the script knows that it has ended.
    std::shared_ptr<OpenStream> find_kept(std::string_view name, std::string_view url) const;
    // Throws ArgumentError unless the user may open another stream.
    void make_room() const;
    Term handle_of(const OpenStream& open) const;
    // A stream on that connection, of which no port knows yet.
    std::shared_ptr<OpenStream> new_stream(Protocol kind, std::string name,
                                           std::shared_ptr<StreamConnection> connection) const;

    // Opens the step. False if the run is too near its end for one, and the native must then return
    // Context::await(). Throws ArgumentError in the fun of a `match`.
    bool begin(StreamWait wait, std::string name, std::optional<Duration> timeout) const;
    StreamWait& wait() const { return *streams.wait; }
    // Hands the wait's stream to its connection.
    void attach() const;
    // Says what is awaited, and adds `bytes` to the outbox if there are any.
    void post(Awaited what, std::optional<std::string> bytes = std::nullopt) const;
    // If it is empty, the native must sleep and poll again. A message that has come is in the wait.
    std::optional<WaitOutcome> poll() const;
    // Ends the wait and its step. Gives none() for a success, and otherwise {error, Cause}. Throws
    // ArgumentError if it is the script's fault that the wait timed out.
    Term conclude(WaitOutcome outcome) const;
    // Ends the wait, and records nothing. The native is about to raise an error.
    void withdraw() const;

    // With --debug, shows text with that mark before each line.
    void show(const char* mark, std::string_view text) const;
    bool is_debugging() const { return test.plan().is_debugging; }

    Context& context;
    LoadTest& test;
    User& user;
    Host& host;
    UserStreams& streams;

private:
    Sample end_wait(const WaitOutcome& outcome) const;
    bool is_blocked_by_unread() const;
    void set_aside(const StreamWait& ended, Sample sample, Instant time) const;
};

// The fields as a map of binaries. For gRPC, those whose names end in -bin are decoded, and the two
// of the status are left out.
Term map_of_fields(Arena& heap, const Reply& fields, Protocol protocol);

}  // namespace joist::load
