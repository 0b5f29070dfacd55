#include "tools/load/kubernetes/pod_status.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/load/kubernetes/cluster_options.hpp"
#include "tools/load/kubernetes/manifest.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using nlohmann::json;

// Kubernetes gives a word as the reason for a state, and often a sentence as its message.
std::string reason_in(const json& state) {
    const std::string reason = state.value("reason", "");
    const std::string message = state.value("message", "");
    return printable(reason.empty() || message.empty() ? reason + message
                                                       : reason + ": " + message);
}

void read_container_status(const json& container, PodStatus& pod) {
    const json state = container.value("state", json::object());
    pod.was_restarted = container.value("restartCount", 0) != 0;
    pod.has_log = state.contains("running") || state.contains("terminated");
    if (state.contains("running")) pod.stage = PodStatus::Stage::running;
    if (state.contains("terminated")) {
        const json& end = state.at("terminated");
        const std::string reason = reason_in(end);
        pod.stage = PodStatus::Stage::ended;
        pod.detail = fmt::format("{}{}exit code {}", reason, reason.empty() ? "" : ", ",
                                 end.value("exitCode", 0));
    }
    if (state.contains("waiting")) {
        const std::string reason = state.at("waiting").value("reason", "");
        pod.detail = reason_in(state.at("waiting"));
        if (reason == "InvalidImageName" || reason == "ErrImageNeverPull")
            pod.stage = PodStatus::Stage::hopeless;
    }
}

PodStatus read_pod(const json& object) {
    const json& metadata = object.at("metadata");
    const json status = object.value("status", json::object());
    const json& index = metadata.at("annotations").at("batch.kubernetes.io/job-completion-index");
    PodStatus pod{.name = metadata.at("name").get<std::string>(),
                  .shard = parse_count(index.get<std::string>(), 0, ClusterOptions::most_shards),
                  .is_being_deleted = metadata.contains("deletionTimestamp")};
    for (const json& condition : status.value("conditions", json::array())) {
        if (condition.value("type", "") == "PodScheduled" &&
            condition.value("status", "") != "True")
            pod.detail = reason_in(condition);
    }
    for (const json& container : status.value("containerStatuses", json::array())) {
        if (container.value("name", "") == shard_container) read_container_status(container, pod);
    }
    // The kubelet may refuse or evict a pod, and then gives its reason for the pod as a whole.
    if (status.value("phase", "") == "Failed") {
        pod.stage = PodStatus::Stage::ended;
        if (status.contains("reason")) pod.detail = reason_in(status);
    }
    return pod;
}

}  // namespace

std::vector<PodStatus> read_pod_list(std::string_view text) {
    try {
        const json list = json::parse(text);
        std::vector<PodStatus> pods;
        for (const json& object : list.at("items")) pods.push_back(read_pod(object));
        return pods;
    } catch (const json::exception& error) {
        throw std::runtime_error(
            fmt::format("kubectl did not give a list of pods: {}", printable(error.what())));
    }
}

}  // namespace joist::load
