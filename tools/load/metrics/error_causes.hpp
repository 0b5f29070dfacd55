// The causes of a failed request that the verdict treats specially. Reports show these words.
#pragma once

#include <string_view>

namespace joist::load {

// These three are the fault of the load generator, not of the server, and make a test invalid.
constexpr std::string_view out_of_descriptors = "out_of_descriptors";
constexpr std::string_view out_of_local_ports = "out_of_local_ports";
constexpr std::string_view out_of_memory = "out_of_memory";

// Such a request counts as slower than any limit.
constexpr std::string_view timeout_cause = "timeout";

}  // namespace joist::load
