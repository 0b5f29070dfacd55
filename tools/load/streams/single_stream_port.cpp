#include "tools/load/streams/single_stream_port.hpp"

#include <array>

#include "tools/load/http/request.hpp"

namespace joist::load {

void SingleStreamPort::queue_request() {
    const Proxy* proxy = transport_.forwarding_proxy();
    std::string request = std::exchange(stream_->request, {});
    stream_->outbox =
        proxy != nullptr ? proxy->forwarded(request, connection().endpoint) : std::move(request);
    stream_->clock.begin(Phase::first_byte, now());
}

void SingleStreamPort::read_some() {
    for (int reads = 0; transport_.is_open() && transport_.may_read(); ++reads) {
        if (stream_->is_full() && !stream_->end) break;
        if (reads == Transport::reads_per_run) {
            run_again();
            break;
        }
        std::array<char, Transport::read_bytes> room;
        const Transfer got = transport_.read(room);
        if (got.error == EAGAIN) break;
        if (got.bytes == 0) {
            take_end(got.error);
            return disconnect();
        }
        if (stream_->head.status == 0) transport_.judge_address(true, now());
        take_bytes({room.data(), got.bytes});
    }
    stream_->is_paused = stream_->is_full();
}

// After an error, the reads give what the server had sent, and then that error.
bool SingleStreamPort::write_some() {
    while (!stream_->unsent().empty()) {
        const Transfer put = transport_.write(stream_->unsent());
        stream_->sent += put.bytes;
        if (put.error == 0) continue;
        if (put.error != EAGAIN && !stream_->is_paused) run_again();
        return false;
    }
    recycle(stream_->outbox);
    stream_->sent = 0;
    if (!stream_->end) stream_->is_sending = false;
    return true;
}

void SingleStreamPort::end_stream(std::string_view cause, int error) {
    stream_->finish({error != 0 ? transport_.cause_of(host().atoms(), error) : cause, now()});
}

void SingleStreamPort::disconnect() {
    if (transport_.is_open()) transport_.judge_address(stream_->head.status != 0, now());
    transport_.close();
}

}  // namespace joist::load
