// What the cluster says of a shard's pod. Any thread may use this.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

struct PodStatus {
    enum class Stage : std::uint8_t {
        pending,
        hopeless,  // it can never start
        running,
        ended,
    };

    std::string name{};
    std::size_t shard = 0;
    Stage stage = Stage::pending;
    // Why it has not started, or how it ended. It has been through printable().
    std::string detail{};
    bool has_log = false;
    bool was_restarted = false;
    bool is_being_deleted = false;
};

// Reads the output of `kubectl get pods -o json`. Throws std::runtime_error.
std::vector<PodStatus> read_pod_list(std::string_view text);

}  // namespace joist::load
