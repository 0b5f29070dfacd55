#include "tools/load/streams/http2_carrier.hpp"

#include "tools/load/http/request.hpp"

namespace joist::load {

void Http2MessageCarrier::start(Http2Session& session, std::span<const Http2Field> fields) {
    JOIST_ASSERT(is_waiting() && !is_refused_);
    session_ = &session;
    stream_->clock.begin(Phase::first_byte, port_.now());
    session.open(*this, fields, !stream_->ends_sending || !stream_->outbox.empty());
}

void Http2MessageCarrier::attend() {
    stream_->drop_earlier_messages();
    if (must_cancel()) std::exchange(session_, nullptr)->cancel(*this);
    if (session_ == nullptr) return;
    if (stream_->is_paused && !stream_->is_full()) {
        stream_->is_paused = false;
        session_->resume(*this);
    }
    if (stream_->is_sending || stream_->ends_sending) session_->send_more(*this);
}

void Http2MessageCarrier::note_sent(std::size_t bytes) {
    constexpr std::size_t most_kept_bytes = std::size_t{64} << 10;
    stream_->sent += bytes;
    if (!stream_->unsent().empty() || stream_->end) return;
    stream_->is_sending = false;
    const bool may_be_refused =
        stream_->head.status == 0 && (stream_->ends_sending || stream_->sent <= most_kept_bytes);
    if (may_be_refused) return;
    recycle(stream_->outbox);
    stream_->sent = 0;
    has_whole_request_ = false;
}

void Http2MessageCarrier::on_field(std::string_view name, std::string_view value, bool is_trailer) {
    if (stream_->end) return;
    Reply& fields = is_trailer ? stream_->trailers : stream_->head;
    fields.fields.append(name).append(": ").append(value) += '\n';
}

void Http2MessageCarrier::on_head(int status) {
    stream_->head.status = status;
    if (!stream_->end) reader_->take_head(*stream_, port_.now());
}

void Http2MessageCarrier::on_data(std::string_view bytes) {
    if (!stream_->end) reader_->take_body(*stream_, bytes, port_.now());
    if (stream_->is_full() && !std::exchange(stream_->is_paused, true)) session_->pause(*this);
}

void Http2MessageCarrier::on_reply_end() {
    if (!stream_->end) reader_->take_end(*stream_, port_.now());
}

void Http2MessageCarrier::on_close(const Closing& closing) {
    session_ = nullptr;
    if (closing.is_refused && has_whole_request_ && !is_last_try_) {
        is_refused_ = true;
        stream_->sent = 0;
        return;
    }
    if (closing.cause.empty()) return on_reply_end();
    stream_->finish({closing.cause, port_.now()});
}

}  // namespace joist::load
