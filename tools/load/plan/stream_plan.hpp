// What a plan needs for WebSocket and gRPC. For the main thread, before the run. Errors go to the
// planner.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tools/load/plan/planner.hpp"

namespace joist::load {

// For a test of a ws:// or wss:// URL: gives {websocket, Url, Options, Message}, which joist_load
// makes an iteration of. `headers` is a list of pairs of binaries.
Term plan_websocket(Planner& planner, LoadPlan& plan, const Flags& flags, Term headers,
                    const std::optional<std::string>& body);

// A `.proto` or a --proto: a file, or a folder in which to look for imports.
struct ProtoSource {
    std::filesystem::path path;
    std::string place;
};

void plan_protos(Planner& planner, LoadPlan& plan, const std::vector<ProtoSource>& sources);

}  // namespace joist::load
