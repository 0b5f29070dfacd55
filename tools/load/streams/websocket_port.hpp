// The port of a WebSocket. It checks the handshake, answers pings and close frames, and puts
// fragments together. The process makes the frames that it sends. Any scheduler may make one.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tools/load/streams/stream_connection.hpp"

namespace joist::load {

// What the request has asked for, against which the reply is checked.
struct WebSocketOffer {
    std::string key;
    std::vector<std::string> subprotocols;
};

// wslay must be loaded, and the connection must have its stream.
std::unique_ptr<Port> make_websocket_port(Pid main, const std::shared_ptr<StreamConnection>& shared,
                                          OriginCache& origins, WebSocketOffer offer);

// The elements of a header's value that is a list with commas, without their spaces.
std::vector<std::string> list_in_header(std::string_view value);

}  // namespace joist::load
