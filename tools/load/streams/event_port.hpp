// The port of a stream of server-sent events, in HTTP/1.1 or HTTP/2. Any scheduler may make one.
#pragma once

#include <memory>

#include "tools/load/streams/stream_connection.hpp"

namespace joist::load {

// The connection must have its stream.
std::unique_ptr<Port> make_event_port(Pid main, const std::shared_ptr<StreamConnection>& shared,
                                      OriginCache& origins);

}  // namespace joist::load
