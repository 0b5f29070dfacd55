// The status with which a gRPC call ends. Any thread may use these.
#pragma once

#include <array>
#include <bitset>
#include <string_view>

namespace joist::load {

// By their codes. These are the causes of failure in reports.
constexpr auto grpc_causes = std::to_array<std::string_view>(
    {"grpc_ok", "grpc_cancelled", "grpc_unknown", "grpc_invalid_argument", "grpc_deadline_exceeded",
     "grpc_not_found", "grpc_already_exists", "grpc_permission_denied", "grpc_resource_exhausted",
     "grpc_failed_precondition", "grpc_aborted", "grpc_out_of_range", "grpc_unimplemented",
     "grpc_internal", "grpc_unavailable", "grpc_data_loss", "grpc_unauthenticated"});

namespace grpc_status {
constexpr int ok = 0;
constexpr int unknown = 2;
constexpr int deadline_exceeded = 4;
constexpr int not_found = 5;
constexpr int unimplemented = 12;
}  // namespace grpc_status

using GrpcStatuses = std::bitset<grpc_causes.size()>;

// As a script has it, such as `not_found`.
constexpr std::string_view grpc_status_name(int code) {
    return grpc_causes[static_cast<std::size_t>(code)].substr(std::string_view("grpc_").size());
}

}  // namespace joist::load
