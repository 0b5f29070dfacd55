#include "tools/load/streams/websocket_frames.hpp"

#include <sha1.h>
#include <sys/random.h>
#include <wslay/wslay.h>

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "ports/system/shared_library.hpp"
#include "tools/load/metrics/error_causes.hpp"
#include "tools/text/base64.hpp"
#include "vm/assert.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

struct Wslay {
    decltype(&wslay_frame_context_init) init;
    decltype(&wslay_frame_context_free) release;
    decltype(&wslay_frame_send) send;
    decltype(&wslay_frame_recv) receive;
};

constinit SharedLibrary wslay_library;
Wslay wslay{};

constexpr FrameReader::Fault bad_frame{"bad_frame", close_code::protocol_error};
constexpr FrameReader::Fault bad_text{"bad_text", close_code::bad_text};

// Every frame needs four bytes that nobody can foresee, so the kernel is asked for many at once.
void fill_randomly(std::span<std::uint8_t> bytes) {
    // getrandom() gives this many whole, whatever signals come.
    thread_local std::array<std::uint8_t, 256> store;
    thread_local std::size_t left = 0;
    if (left < bytes.size()) {
        [[maybe_unused]] const ssize_t got = getrandom(store.data(), store.size(), 0);
        left = store.size();
    }
    left -= bytes.size();
    std::copy_n(store.begin() + left, bytes.size(), bytes.begin());
}

int make_mask(std::uint8_t* mask, std::size_t size, void* /*out*/) {
    fill_randomly({mask, size});
    return 0;
}

ssize_t append_output(const std::uint8_t* bytes, std::size_t size, int /*flags*/, void* out) {
    static_cast<std::string*>(out)->append(reinterpret_cast<const char*>(bytes), size);
    return static_cast<ssize_t>(size);
}

ssize_t give_input(std::uint8_t* room, std::size_t size, int /*flags*/, void* input) {
    std::string_view& rest = *static_cast<std::string_view*>(input);
    const std::size_t given = rest.copy(reinterpret_cast<char*>(room), size);
    rest.remove_prefix(given);
    return static_cast<ssize_t>(given);
}

constexpr wslay_frame_callbacks frame_callbacks{append_output, give_input, make_mask};

// Of a frame without a mask. wslay refuses a length that is written in more bytes than it needs.
std::uint64_t frame_size(std::uint64_t payload) {
    return payload + (payload < 126 ? 2 : payload <= UINT16_MAX ? 4 : 10);
}

}  // namespace

std::optional<std::string> load_wslay() {
    return wslay_library.open("libwslay.so.1", [](SharedLibrary::Symbols& symbols) {
        symbols.find(wslay.init, "wslay_frame_context_init");
        symbols.find(wslay.release, "wslay_frame_context_free");
        symbols.find(wslay.send, "wslay_frame_send");
        symbols.find(wslay.receive, "wslay_frame_recv");
    });
}

bool is_close_code(std::int64_t code) {
    return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
           (code >= 3000 && code <= 4999);
}

void append_frame(std::string& out, FrameType opcode, std::string_view payload, bool is_last) {
    JOIST_ASSERT(wslay_library.is_open());
    // This leaves the callback nothing that could throw through wslay.
    constexpr std::size_t mask_bytes = 4;
    out.reserve(out.size() + frame_size(payload.size()) + mask_bytes);
    wslay_frame_context* context = nullptr;
    if (wslay.init(&context, &frame_callbacks, &out) != 0) throw std::bad_alloc();
    wslay_frame_iocb frame{.fin = is_last,
                           .rsv = 0,
                           .opcode = static_cast<std::uint8_t>(opcode),
                           .payload_length = payload.size(),
                           .mask = 1,
                           .data = reinterpret_cast<const std::uint8_t*>(payload.data()),
                           .data_length = payload.size()};
    [[maybe_unused]] const ssize_t sent = wslay.send(context, &frame);
    JOIST_ASSERT(std::cmp_equal(sent, payload.size()));
    wslay.release(context);
}

void append_close_frame(std::string& out, int code, std::string_view reason) {
    JOIST_ASSERT(reason.size() <= longest_close_reason);
    std::string payload;
    if (code != close_code::absent)
        payload = {static_cast<char>(code >> 8), static_cast<char>(code & 0xff)};
    append_frame(out, FrameType::close, payload += reason);
}

std::string new_websocket_key() {
    std::array<std::uint8_t, 16> nonce;
    fill_randomly(nonce);
    return encode_base64({reinterpret_cast<const char*>(nonce.data()), nonce.size()});
}

std::string websocket_accept_for(std::string_view key) {
    const std::string text = std::string(key) + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";
    SHA1_CTX hash;
    std::array<std::uint8_t, SHA1_DIGEST_LENGTH> digest;
    SHA1Init(&hash);
    SHA1Update(&hash, reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
    SHA1Final(digest.data(), &hash);
    return encode_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

// The head of a frame, and the next part of its payload.
struct FrameReader::Piece : wslay_frame_iocb {};

void FrameReader::Release::operator()(wslay_frame_context* context) const {
    wslay.release(context);
}

std::optional<FrameReader::Fault> FrameReader::take(std::string_view bytes, Listener& listener) {
    JOIST_ASSERT(wslay_library.is_open());
    if (is_closed_ || bytes.empty()) return std::nullopt;
    if (context_ == nullptr) {
        wslay_frame_context* made = nullptr;
        if (wslay.init(&made, &frame_callbacks, &input_) != 0)
            return Fault{out_of_memory, close_code::going_away};
        context_.reset(made);
    }
    input_ = bytes;
    bytes_in_hand_ += bytes.size();
    while (bytes_in_hand_ != 0 && !is_closed_) {
        Piece piece{};
        const ssize_t got = wslay.receive(context_.get(), &piece);
        if (got == WSLAY_ERR_WANT_READ && input_.empty()) return std::nullopt;
        if (got == WSLAY_ERR_WANT_READ) continue;
        if (got < 0) return bad_frame;
        if (const std::optional<Fault> fault = take_piece(piece, listener)) return fault;
    }
    context_.reset();
    return std::nullopt;
}

std::optional<FrameReader::Fault> FrameReader::take_piece(const Piece& piece, Listener& listener) {
    const auto opcode = static_cast<FrameType>(piece.opcode);
    const bool is_control = opcode >= FrameType::close;
    if (payload_read_ == 0) {
        // No extension is ever offered, so the reserved bits have no meaning.
        if (piece.rsv != 0 || piece.mask != 0 ||
            opcode > (is_control ? FrameType::pong : FrameType::binary) ||
            (!is_control && (opcode == FrameType::more) == (message_opcode_ == FrameType::more)))
            return bad_frame;
        if (!is_control && piece.payload_length > most_bytes_ - message_.size())
            return Fault{"message_too_large", close_code::too_large};
        if (!is_control && opcode != FrameType::more) message_opcode_ = opcode;
    }
    std::string& payload = is_control ? control_ : message_;
    payload.append(reinterpret_cast<const char*>(piece.data), piece.data_length);
    if ((payload_read_ += piece.data_length) < piece.payload_length) return std::nullopt;
    bytes_in_hand_ -= frame_size(std::exchange(payload_read_, 0));
    if (piece.fin == 0) return std::nullopt;
    if (opcode == FrameType::close) return take_close(listener);
    const FrameType whole = is_control ? opcode : std::exchange(message_opcode_, FrameType::more);
    if (whole == FrameType::text && !is_utf8(payload)) return bad_text;
    listener.on_frame(whole, payload);
    std::string().swap(payload);
    return std::nullopt;
}

std::optional<FrameReader::Fault> FrameReader::take_close(Listener& listener) {
    is_closed_ = true;
    if (control_.empty()) {
        listener.on_close_frame(close_code::absent, "");
        return std::nullopt;
    }
    if (control_.size() == 1) return bad_frame;
    const auto byte = [this](std::size_t at) { return static_cast<std::uint8_t>(control_[at]); };
    const int code = byte(0) << 8 | byte(1);
    const std::string_view reason = std::string_view(control_).substr(2);
    if (!is_close_code(code)) return bad_frame;
    if (!is_utf8(reason)) return bad_text;
    listener.on_close_frame(code, reason);
    return std::nullopt;
}

}  // namespace joist::load
