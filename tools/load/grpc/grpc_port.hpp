// The port that carries one user's gRPC calls to one server. It connects again whenever it must.
// Any scheduler may make one.
#pragma once

#include <memory>

#include "tools/load/streams/stream_connection.hpp"

namespace joist::load {

std::unique_ptr<Port> make_grpc_port(Pid main, const std::shared_ptr<StreamConnection>& shared,
                                     OriginCache& origins);

}  // namespace joist::load
