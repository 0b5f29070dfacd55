// The frames of WebSocket (RFC 6455), on wslay. Any thread may use the functions, once wslay is
// loaded, and one thread at a time a FrameReader.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

struct wslay_frame_context;

namespace joist::load {

// Opens the shared library, if it is not open yet. Gives what went wrong, or nothing.
std::optional<std::string> load_wslay();

enum class FrameType : std::uint8_t {
    more = 0,
    text = 1,
    binary = 2,
    close = 8,
    ping = 9,
    pong = 10
};

namespace close_code {
constexpr int normal = 1000;
constexpr int going_away = 1001;
constexpr int protocol_error = 1002;
constexpr int absent = 1005;  // stands for a close frame without a code
constexpr int bad_text = 1007;
constexpr int too_large = 1009;
}  // namespace close_code

// A close frame holds 125 bytes, of which two are its code.
constexpr std::size_t longest_close_reason = 123;

// Whether a close frame may carry that code.
bool is_close_code(std::int64_t code);

// Appends one frame, masked as a client's must be.
void append_frame(std::string& out, FrameType opcode, std::string_view payload,
                  bool is_last = true);
void append_close_frame(std::string& out, int code, std::string_view reason = "");

// A new value for Sec-WebSocket-Key, and the Sec-WebSocket-Accept that must answer one.
std::string new_websocket_key();
std::string websocket_accept_for(std::string_view key);

// Puts a server's frames together into messages.
class FrameReader {
public:
    class Listener {
    public:
        // A whole message, a ping or a pong. The listener may move from the payload.
        virtual void on_frame(FrameType opcode, std::string& payload) = 0;
        // Nothing is read after this.
        virtual void on_close_frame(int code, std::string_view reason) = 0;

    protected:
        ~Listener() = default;
    };

    // How the server broke the protocol: a word for reports, and the code to close with.
    struct Fault {
        std::string_view cause;
        int code;
    };

    explicit FrameReader(std::size_t most_message_bytes) : most_bytes_(most_message_bytes) {}

    // It must not be called again after a fault.
    std::optional<Fault> take(std::string_view bytes, Listener& listener);
    // Whether a part of a message has come, and the rest has not.
    bool is_mid_message() const { return message_opcode_ != FrameType::more; }

private:
    struct Release {
        void operator()(wslay_frame_context* context) const;
    };
    struct Piece;

    std::optional<Fault> take_piece(const Piece& piece, Listener& listener);
    std::optional<Fault> take_close(Listener& listener);

    const std::size_t most_bytes_;
    // A context has a buffer of 4 KB, so there is one only while a frame is partly read.
    std::unique_ptr<wslay_frame_context, Release> context_;
    std::string_view input_;           // what wslay has yet to take, during take()
    std::uint64_t bytes_in_hand_ = 0;  // given to wslay, and not part of a whole frame
    std::uint64_t payload_read_ = 0;   // of the present frame
    std::string message_;
    std::string control_;                         // the payload of a control frame
    FrameType message_opcode_ = FrameType::more;  // which it is between messages
    bool is_closed_ = false;
};

}  // namespace joist::load
