// Carries a MessageStream on a stream of HTTP/2: the outbox is the request's body, and a BodyReader
// makes messages of the reply's. Only its port may use it, under the mutex of their connection.
#pragma once

#include <memory>

#include "tools/load/client/http2_session.hpp"
#include "tools/load/streams/body_reader.hpp"
#include "tools/load/streams/message_port.hpp"

namespace joist::load {

class Http2MessageCarrier final : private Http2Stream {
public:
    Http2MessageCarrier(const MessagePort& port, std::shared_ptr<MessageStream> carried,
                        std::unique_ptr<BodyReader> reader, bool is_last_try)
        : port_(port),
          stream_(std::move(carried)),
          reader_(std::move(reader)),
          is_last_try_(is_last_try) {}

    const std::shared_ptr<MessageStream>& stream() const { return stream_; }
    bool is_waiting() const { return session_ == nullptr && !stream_->end; }
    // The server has done nothing with the request, so a new carrier is to send it again.
    bool is_refused() const { return is_refused_ && !stream_->end; }
    bool is_done() const { return session_ == nullptr && stream_->end; }
    // The stream has ended, but the session does not know that until attend().
    bool must_cancel() const { return session_ != nullptr && stream_->end; }

    void start(Http2Session& session, std::span<const Http2Field> fields);
    // Passes on to the session what the process has done.
    void attend();

private:
    Unsent unsent() const override { return {stream_->unsent(), stream_->ends_sending}; }
    void note_sent(std::size_t bytes) override;
    void on_first_byte() override { stream_->clock.begin(Phase::download, port_.now()); }
    void on_field(std::string_view name, std::string_view value, bool is_trailer) override;
    void on_head(int status) override;
    void on_data(std::string_view bytes) override;
    void on_reply_end() override;
    void on_close(const Closing& closing) override;

    const MessagePort& port_;
    const std::shared_ptr<MessageStream> stream_;
    const std::unique_ptr<BodyReader> reader_;
    const bool is_last_try_;
    Http2Session* session_ = nullptr;
    bool has_whole_request_ = true;  // in the outbox, so that it can be sent again
    bool is_refused_ = false;
};

}  // namespace joist::load
