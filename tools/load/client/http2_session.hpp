// The client's side of one HTTP/2 connection, on nghttp2. It belongs to a port, and only the
// scheduler that is running that port may use it or its streams.
//
// open(), send_more(), resume() and cancel() only queue frames. pump() does all the reading and
// writing, and calls the streams' functions. Of the session's functions, a stream may call only
// send_more(), pause(), resume() and cancel() from there.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/load/transport/transport.hpp"

struct nghttp2_session;

namespace joist::load {

// A request's fields start with :method, :scheme, :authority and :path. Names may be in any case.
struct Http2Field {
    std::string_view name;
    std::string_view value;
};

// Spaces and tabs around a value are no part of it.
std::string_view trimmed_field_value(std::string_view text);

// Replaces `fields` with those of a request that Request::write() wrote, less the ones that HTTP/2
// forbids. They point into `request`. Gives the size of its head, after which the body starts.
std::size_t http2_fields_of(std::string_view request, bool is_secure,
                            std::vector<Http2Field>& fields);

// One request and its reply. It must stay where it is from open() until on_close() or cancel().
class Http2Stream {
public:
    struct Unsent {
        std::string_view bytes{};
        bool is_last = true;  // the request ends after these bytes
    };

    struct Closing {
        // Empty if the whole reply came. Otherwise a word for reports, which outlasts the run.
        std::string_view cause{};
        // The error code of the RST_STREAM or GOAWAY that ended it, or 0.
        std::uint32_t code = 0;
        // The server has promised that it did nothing with the request, by REFUSED_STREAM or
        // GOAWAY.
        bool is_refused = false;
        bool is_past_goaway = false;      // it was refused by a GOAWAY that spared earlier streams
        bool is_with_connection = false;  // the whole connection has ended
    };

    // The part of the body that is ready to send. If it is empty and not the last, the stream waits
    // for Http2Session::send_more().
    virtual Unsent unsent() const = 0;
    virtual void note_sent(std::size_t bytes) = 0;

    // The reply comes as these calls, in this order, with the trailers after the data. A 1xx reply
    // causes only the first. Names are in lower case, and :status is not among them.
    virtual void on_first_byte() {}
    virtual void on_field(std::string_view name, std::string_view value, bool is_trailer) = 0;
    virtual void on_head(int status) = 0;
    virtual void on_data(std::string_view bytes) = 0;
    // The reply is whole. The stream stays open for as long as the request has more to send.
    virtual void on_reply_end() {}
    // The session has forgotten the stream, which may destroy itself here.
    virtual void on_close(const Closing& closing) = 0;

protected:
    ~Http2Stream() = default;

private:
    friend class Http2Session;

    std::int32_t stream_id_ = 0;
    int head_status_ = 0;
    std::size_t head_bytes_ = 0;
    std::size_t withheld_bytes_ = 0;  // of its window, while it is paused
    bool has_first_byte_ = false;
    bool has_head_ = false;
    bool has_whole_reply_ = false;
    bool is_reset_ = false;  // by the server
    bool is_paused_ = false;
};

class Http2Session {
public:
    // How much of a reply the server may send ahead of what the stream has taken.
    static constexpr std::int32_t stream_window_bytes = 4 << 20;
    // At once, however many the server allows.
    static constexpr std::uint32_t most_streams = 1000;

    // The transport must be open, and outlast this.
    Http2Session(Transport& transport, AtomTable& atoms);
    Http2Session(const Http2Session&) = delete;
    Http2Session& operator=(const Http2Session&) = delete;
    // It tells its streams nothing, and does not touch the transport.
    ~Http2Session();

    // False once it will never take another stream, as after a GOAWAY. Open streams go on.
    bool takes_streams() const;
    // It takes streams, and the server's limit allows one more now.
    bool has_room() const;
    std::size_t open_streams() const { return streams_.size(); }

    // There must be room. The fields are copied.
    void open(Http2Stream& stream, std::span<const Http2Field> fields, bool has_body);
    // The stream has more to send, or has come to its end. The next four do nothing to a stream
    // that has closed.
    void send_more(Http2Stream& stream);
    // While a stream is paused its window does not open again, so the server soon has to wait.
    void pause(Http2Stream& stream) { stream.is_paused_ = true; }
    void resume(Http2Stream& stream);
    // Resets the stream, and makes no more calls to it.
    void cancel(Http2Stream& stream);

    // Writes and reads what it can. True if it stopped only to let other tasks run, so that the
    // port must run again. If the connection ends, this closes every stream and the transport.
    bool pump();
    // Says goodbye to the server, closes any open streams with that cause, and closes the
    // transport.
    void close(std::string_view cause);
    bool is_closed() const { return is_closed_; }

    // The transport has taken every frame that has been made so far.
    bool is_flushed() const { return unwritten_.empty(); }
    // It changes whenever anything arrives.
    std::uint64_t reads() const { return reads_; }
    // When the bytes came that the streams are being given.
    Instant last_read_time() const { return last_read_time_; }
    // After a GOAWAY it closes with its last stream, unless it is kept open so that the last bytes
    // of an upload can be delivered. If it ends while it is kept open, it notes whether they were.
    void keep_open(bool is_kept) { is_kept_open_ = is_kept; }
    bool was_delivered() const { return was_delivered_; }

private:
    struct Callbacks;

    Http2Stream* find(std::int32_t id) const;
    bool forget(Http2Stream& stream);
    void reset(Http2Stream& stream, std::string_view cause);
    void take_settings();
    bool flush();
    bool write(std::string_view bytes);
    void receive();
    std::string_view cause_of_end(int error) const;
    std::string_view cause_of_bad_frame() const;
    void end(std::string_view cause);

    Transport& transport_;
    AtomTable& atoms_;
    nghttp2_session* session_ = nullptr;
    std::vector<Http2Stream*> streams_;  // in the order of their ids
    std::string unwritten_;              // frames that the transport has had no room for
    std::uint64_t reads_ = 0;
    Instant last_read_time_;
    std::uint32_t stream_limit_;
    std::int32_t last_spared_id_ = 0;  // by a GOAWAY
    std::uint32_t goaway_code_ = 0;
    bool has_settings_ = false;  // the server's, which are the first thing that it sends
    bool is_kept_open_ = false;
    bool was_delivered_ = false;
    bool is_closed_ = false;
};

}  // namespace joist::load
