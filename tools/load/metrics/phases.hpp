// The parts into which the time of a request divides, and the protocol that carried it. One thread
// at a time may use these.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "tools/text/quantities.hpp"

namespace joist::load {

enum class Phase : std::uint8_t {
    lookup,      // the wait for the host's addresses
    connect,     // until TCP has connected, and a proxy has made its tunnel
    tls,         // the handshake
    first_byte,  // from when the connection is ready until the reply begins; it includes the upload
    download     // from the reply's first byte to its last
};

constexpr auto phase_names =
    std::to_array<std::string_view>({"lookup", "connect", "tls", "first_byte", "download"});

// A request has only the phases that it went through, so one on an open connection lacks the first
// three. One that ends early also has the phase that it was in, with the time up to its end.
class Phases {
public:
    void set(Phase phase, Duration time) {
        times_[std::size_t(phase)] = time;
        measured_ |= 1U << unsigned(phase);
    }
    bool has(Phase phase) const { return (measured_ >> unsigned(phase) & 1U) != 0; }
    // Zero for a phase that has not been set.
    Duration operator[](Phase phase) const { return times_[std::size_t(phase)]; }

private:
    std::array<Duration, phase_names.size()> times_{};
    unsigned measured_ = 0;
};

// `none` is for a step of the script's own, and for a request that failed before one was chosen.
enum class Protocol : std::uint8_t { none, http_1_1, http_2, websocket, event_stream, grpc };

constexpr auto protocol_names =
    std::to_array<std::string_view>({"", "HTTP/1.1", "HTTP/2", "WebSocket", "SSE", "gRPC"});

}  // namespace joist::load
