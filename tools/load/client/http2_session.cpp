#include "tools/load/client/http2_session.hpp"

#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <new>
#include <utility>

#include "tools/load/http/reply.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "vm/assert.hpp"

namespace joist::load {
namespace {

// Only the windows of streams hold a server back.
constexpr std::int32_t connection_window_bytes = 1 << 30;
// The library's own limit on the head of a request is 64 KiB, and HTTP/1.1 has none.
constexpr std::size_t most_sent_head_bytes = std::size_t{1} << 30;
// The library hands over one frame at a time: 16 KiB of payload, a header and the length of
// padding.
constexpr std::size_t most_frame_bytes = (std::size_t{16} << 10) + 10;
constexpr std::size_t frames_per_write = 4;
constexpr int writes_per_run = 4;

std::string_view as_text(const std::uint8_t* bytes, std::size_t size) {
    return {reinterpret_cast<const char*>(bytes), size};
}

// The library only reads through the pointer.
std::uint8_t* as_bytes(std::string_view text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
}

// For the calls that, with right arguments, can fail only for want of memory.
void need_memory(int status) {
    if (status == NGHTTP2_ERR_NOMEM) throw std::bad_alloc();
}

}  // namespace

// A stream may be gone after any call to it, so each of these makes its call last, or looks again.
struct Http2Session::Callbacks {
    static Http2Session& of(void* self) { return *static_cast<Http2Session*>(self); }

    static int begin_head(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
        Http2Stream* stream = of(self).find(frame->hd.stream_id);
        if (stream != nullptr && !std::exchange(stream->has_first_byte_, true))
            stream->on_first_byte();
        return 0;
    }

    // The library has checked the names, the values and their order.
    static int field(nghttp2_session* /*session*/, const nghttp2_frame* frame,
                     const std::uint8_t* name_bytes, std::size_t name_size,
                     const std::uint8_t* value_bytes, std::size_t value_size,
                     std::uint8_t /*flags*/, void* self) {
        constexpr std::size_t line_overhead = 4;  // as in HTTP/1.1, so that the limit is the same
        Http2Stream* stream = of(self).find(frame->hd.stream_id);
        if (stream == nullptr) return 0;
        const std::string_view name = as_text(name_bytes, name_size);
        const std::string_view value = as_text(value_bytes, value_size);
        stream->head_bytes_ += name_size + value_size + line_overhead;
        if (stream->head_bytes_ > most_head_bytes) {
            of(self).reset(*stream, "header_too_large");
        } else if (name == ":status") {
            std::from_chars(value.begin(), value.end(), stream->head_status_);
            // The library takes any three digits.
            if (stream->head_status_ < 100) of(self).reset(*stream, "bad_reply");
        } else if (stream->head_status_ >= 200) {
            stream->on_field(name, trimmed_field_value(value), stream->has_head_);
        }
        return 0;
    }

    static int data(nghttp2_session* session, std::uint8_t /*flags*/, std::int32_t id,
                    const std::uint8_t* bytes, std::size_t size, void* self) {
        need_memory(nghttp2_session_consume_connection(session, size));
        Http2Stream* stream = of(self).find(id);
        if (stream == nullptr) return 0;
        stream->withheld_bytes_ += size;
        if (!stream->is_paused_) of(self).resume(*stream);
        stream->on_data(as_text(bytes, size));
        return 0;
    }

    static int whole_frame(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* self) {
        const std::uint8_t type = frame->hd.type;
        if (type == NGHTTP2_SETTINGS) of(self).take_settings();
        if (type == NGHTTP2_GOAWAY) {
            of(self).goaway_code_ = frame->goaway.error_code;
            of(self).last_spared_id_ = frame->goaway.last_stream_id;
        }
        Http2Stream* stream = of(self).find(frame->hd.stream_id);
        if (stream == nullptr) return 0;
        stream->is_reset_ |= type == NGHTTP2_RST_STREAM;
        if (type == NGHTTP2_HEADERS && stream->head_status_ >= 200 &&
            !std::exchange(stream->has_head_, true)) {
            stream->on_head(stream->head_status_);
            stream = of(self).find(frame->hd.stream_id);
        }
        if (stream != nullptr && (type == NGHTTP2_HEADERS || type == NGHTTP2_DATA) &&
            (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
            stream->has_whole_reply_ = true;
            stream->on_reply_end();
        }
        return 0;
    }

    // Unless the server has reset the stream, the library has, for a reply that breaks the rules.
    static int closed(nghttp2_session* /*session*/, std::int32_t id, std::uint32_t code,
                      void* self) {
        Http2Session& own = of(self);
        Http2Stream* stream = own.find(id);
        if (stream == nullptr) return 0;
        own.forget(*stream);
        Http2Stream::Closing closing{.code = code};
        if (code == NGHTTP2_REFUSED_STREAM && !stream->has_first_byte_) {
            closing.cause = "stream_refused";
            closing.is_refused = true;
            closing.is_past_goaway = own.last_spared_id_ != 0 && id > own.last_spared_id_;
        } else if (!stream->has_whole_reply_) {
            closing.cause = stream->is_reset_ ? "stream_reset" : "bad_reply";
        }
        stream->on_close(closing);
        return 0;
    }

    static ssize_t body(nghttp2_session* /*session*/, std::int32_t id, std::uint8_t* room,
                        std::size_t room_size, std::uint32_t* flags,
                        nghttp2_data_source* /*source*/, void* self) {
        Http2Stream* stream = of(self).find(id);
        if (stream == nullptr) return NGHTTP2_ERR_DEFERRED;
        const Http2Stream::Unsent unsent = stream->unsent();
        if (unsent.bytes.empty() && !unsent.is_last) return NGHTTP2_ERR_DEFERRED;
        const std::size_t size = unsent.bytes.copy(reinterpret_cast<char*>(room), room_size);
        if (unsent.is_last && size == unsent.bytes.size()) *flags |= NGHTTP2_DATA_FLAG_EOF;
        stream->note_sent(size);
        return static_cast<ssize_t>(size);
    }

    static nghttp2_session* make_session(Http2Session& owner) {
        nghttp2_session_callbacks* table = nullptr;
        need_memory(nghttp2_session_callbacks_new(&table));
        const std::unique_ptr<nghttp2_session_callbacks, void (*)(nghttp2_session_callbacks*)>
            table_owner(table, nghttp2_session_callbacks_del);
        nghttp2_session_callbacks_set_on_begin_headers_callback(table, begin_head);
        nghttp2_session_callbacks_set_on_header_callback(table, field);
        nghttp2_session_callbacks_set_on_data_chunk_recv_callback(table, data);
        nghttp2_session_callbacks_set_on_frame_recv_callback(table, whole_frame);
        nghttp2_session_callbacks_set_on_stream_close_callback(table, closed);

        nghttp2_option* options = nullptr;
        need_memory(nghttp2_option_new(&options));
        const std::unique_ptr<nghttp2_option, void (*)(nghttp2_option*)> options_owner(
            options, nghttp2_option_del);
        nghttp2_option_set_no_auto_window_update(options, 1);
        nghttp2_option_set_max_send_header_block_length(options, most_sent_head_bytes);
        nghttp2_option_set_peer_max_concurrent_streams(options, most_streams);
        // Browsers take a value with spaces around it.
        nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(options, 1);

        nghttp2_session* session = nullptr;
        need_memory(nghttp2_session_client_new2(&session, table, &owner, options));
        return session;
    }
};

Http2Session::Http2Session(Transport& transport, AtomTable& atoms)
    : transport_(transport),
      atoms_(atoms),
      session_(Callbacks::make_session(*this)),
      stream_limit_(std::max<std::uint32_t>(transport.origin().stream_limit, 1)) {
    JOIST_ASSERT(transport.is_open() && transport.speaks_http2());
    const std::array<nghttp2_settings_entry, 2> settings{
        {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
         {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, stream_window_bytes}}};
    need_memory(
        nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size()));
    need_memory(nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0,
                                                      connection_window_bytes));
}

Http2Session::~Http2Session() { nghttp2_session_del(session_); }

void Http2Session::take_settings() {
    has_settings_ = true;
    stream_limit_ = std::min(most_streams, nghttp2_session_get_remote_settings(
                                               session_, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS));
    transport_.origin().stream_limit = stream_limit_;
}

bool Http2Session::takes_streams() const {
    return !is_closed_ && nghttp2_session_check_request_allowed(session_) != 0;
}

bool Http2Session::has_room() const { return streams_.size() < stream_limit_ && takes_streams(); }

void Http2Session::open(Http2Stream& stream, std::span<const Http2Field> fields, bool has_body) {
    JOIST_ASSERT(has_room() && stream.stream_id_ == 0);
    std::array<nghttp2_nv, 32> few;
    std::vector<nghttp2_nv> many(fields.size() > few.size() ? fields.size() : 0);
    nghttp2_nv* const pairs = many.empty() ? few.data() : many.data();
    std::ranges::transform(fields, pairs, [](const Http2Field& field) {
        return nghttp2_nv{as_bytes(field.name), as_bytes(field.value), field.name.size(),
                          field.value.size(), NGHTTP2_NV_FLAG_NONE};
    });
    const nghttp2_data_provider provider{{}, Callbacks::body};
    stream.stream_id_ = nghttp2_submit_request(session_, nullptr, pairs, fields.size(),
                                               has_body ? &provider : nullptr, nullptr);
    need_memory(stream.stream_id_);
    JOIST_ASSERT(stream.stream_id_ > 0);
    streams_.push_back(&stream);
}

Http2Stream* Http2Session::find(std::int32_t id) const {
    const auto found = std::ranges::lower_bound(streams_, id, {}, &Http2Stream::stream_id_);
    return found != streams_.end() && (*found)->stream_id_ == id ? *found : nullptr;
}

// False if it was not open.
bool Http2Session::forget(Http2Stream& stream) { return std::erase(streams_, &stream) != 0; }

// The library refuses this, harmlessly, if the stream was not waiting.
void Http2Session::send_more(Http2Stream& stream) {
    if (find(stream.stream_id_) == &stream)
        need_memory(nghttp2_session_resume_data(session_, stream.stream_id_));
}

void Http2Session::resume(Http2Stream& stream) {
    stream.is_paused_ = false;
    if (find(stream.stream_id_) != &stream) return;
    need_memory(nghttp2_session_consume_stream(session_, stream.stream_id_,
                                               std::exchange(stream.withheld_bytes_, 0)));
}

void Http2Session::cancel(Http2Stream& stream) {
    if (!forget(stream)) return;
    need_memory(
        nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, stream.stream_id_, NGHTTP2_CANCEL));
}

void Http2Session::reset(Http2Stream& stream, std::string_view cause) {
    cancel(stream);
    stream.on_close({.cause = cause});
}

bool Http2Session::pump() {
    for (int reads = 0; !is_closed_; ++reads) {
        const bool has_more = flush();
        // That is so after a GOAWAY once no stream is left, or if the library has sent one itself
        // because the server broke the protocol.
        if (nghttp2_session_want_read(session_) == 0 && !(is_kept_open_ && streams_.empty())) {
            end(cause_of_bad_frame());
        } else if (!transport_.may_read()) {
            return has_more;
        } else if (reads == Transport::reads_per_run) {
            return true;
        } else {
            receive();
        }
    }
    return false;
}

// Keeps what the transport has no room for. False unless it took all.
bool Http2Session::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const Transfer put = transport_.write(bytes);
        if (put.error != 0) break;
        bytes.remove_prefix(put.bytes);
    }
    if (bytes.size() != unwritten_.size()) std::string(bytes).swap(unwritten_);
    return bytes.empty();
}

// Gathers frames, so that all the requests of a batch take one system call. True if there are more,
// and the transport may have room for them.
bool Http2Session::flush() {
    if (!unwritten_.empty() && !write(unwritten_)) return false;
    for (int writes = 0; nghttp2_session_want_write(session_) != 0; ++writes) {
        if (writes == writes_per_run) return true;
        std::array<char, frames_per_write * most_frame_bytes> frames;
        std::size_t size = 0;
        while (frames.size() - size >= most_frame_bytes) {
            const std::uint8_t* frame = nullptr;
            const ssize_t made = nghttp2_session_mem_send(session_, &frame);
            need_memory(static_cast<int>(made));
            if (made <= 0) break;
            JOIST_ASSERT(static_cast<std::size_t>(made) <= most_frame_bytes);
            std::memcpy(frames.data() + size, frame, static_cast<std::size_t>(made));
            size += static_cast<std::size_t>(made);
        }
        if (size == 0 || !write({frames.data(), size})) break;
    }
    return false;
}

void Http2Session::receive() {
    std::array<char, Transport::read_bytes> room;
    const Transfer got = transport_.read(room);
    if (got.error == EAGAIN) return;
    if (got.bytes == 0) return end(cause_of_end(got.error));
    ++reads_;
    last_read_time_ = transport_.now();
    const ssize_t used =
        nghttp2_session_mem_recv(session_, as_bytes({room.data(), got.bytes}), got.bytes);
    if (used < 0) end(used == NGHTTP2_ERR_NOMEM ? out_of_memory : cause_of_bad_frame());
}

std::string_view Http2Session::cause_of_bad_frame() const {
    return has_settings_ ? "bad_reply" : http2_unsupported;
}

std::string_view Http2Session::cause_of_end(int error) const {
    if (goaway_code_ != NGHTTP2_NO_ERROR) return "goaway";
    if (reads_ != 0 && !has_settings_) return http2_unsupported;
    return error != 0 ? transport_.cause_of(atoms_, error) : "connection_closed";
}

void Http2Session::close(std::string_view cause) {
    if (is_closed_) return;
    need_memory(nghttp2_session_terminate_session(session_, NGHTTP2_NO_ERROR));
    flush();
    end(cause);
}

void Http2Session::end(std::string_view cause) {
    is_closed_ = true;
    was_delivered_ = is_kept_open_ && is_flushed() && transport_.is_delivered();
    transport_.close();
    while (!streams_.empty()) {
        Http2Stream& stream = *streams_.back();
        streams_.pop_back();
        stream.on_close({.cause = stream.has_whole_reply_ ? "" : cause,
                         .code = goaway_code_,
                         .is_with_connection = true});
    }
}

}  // namespace joist::load
