#include "tools/load/kubernetes/manifest.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <random>

#include "tools/load/kubernetes/protocol.hpp"
#include "tools/text/base64.hpp"
#include "tools/text/files.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using nlohmann::json;

constexpr const char* mounts_folder = "/joist";
// By custom, the user of an image that has no accounts.
constexpr int unprivileged_user = 65532;
// If the coordinator is killed, the cluster deletes a Job this long after its shards have ended.
constexpr std::chrono::seconds time_to_keep_job{600};

json labels_of(const std::string& run) {
    return {{"app.kubernetes.io/name", "joist"}, {run_label, run}};
}

json metadata_of(const std::string& name, const std::string& run, const ClusterOptions& options) {
    json metadata{{"name", name}, {"labels", labels_of(run)}};
    if (options.name_space) metadata["namespace"] = *options.name_space;
    return metadata;
}

json secret_object(const std::string& run, const ClusterOptions& options, std::size_t number,
                   const SecretData& contents) {
    json data = json::object();
    for (const auto& [key, bytes] : contents) data[key] = encode_base64(bytes);
    return {{"apiVersion", "v1"},
            {"kind", "Secret"},
            {"metadata", metadata_of(secret_name(run, number), run, options)},
            {"immutable", true},
            {"data", std::move(data)}};
}

// It has no limit on CPU, since a generator that is throttled measures its own pauses.
json shard_container_of(const std::string& run, const ClusterOptions& options, json mounts) {
    const json command = json::array(
        {"joist", "shard", mounts_folder, "--run", run, "--shard",
         fmt::format("$(JOB_COMPLETION_INDEX)/{}", options.shards), "--shard-timeout",
         fmt::format("{}ms", std::chrono::ceil<WallTime>(options.shard_timeout).count())});
    return {{"name", shard_container},
            {"image", options.image},
            {"command", command},
            {"workingDir", "/tmp"},
            {"env", json::array({{{"name", "HOME"}, {"value", "/tmp"}}})},
            {"volumeMounts", std::move(mounts)},
            {"resources", {{"requests", {{"cpu", options.cpu}, {"memory", options.memory}}}}},
            {"securityContext",
             {{"allowPrivilegeEscalation", false},
              {"readOnlyRootFilesystem", true},
              {"capabilities", {{"drop", json::array({"ALL"})}}}}}};
}

// It meets the Pod Security Standard `restricted`.
json pod_spec_of(const std::string& run, const ClusterOptions& options, std::size_t secrets) {
    json volumes = json::array();
    json mounts = json::array();
    const auto add_volume = [&](const std::string& name, const std::string& path, const char* kind,
                                const json& source) {
        volumes.push_back({{"name", name}, {kind, source}});
        mounts.push_back({{"name", name}, {"mountPath", path}});
    };
    const auto mounted = [](const std::string& name) {
        return fmt::format("{}/{}", mounts_folder, name);
    };
    for (std::size_t i = 0; i < secrets; ++i) {
        add_volume(payload_folder(i), mounted(payload_folder(i)), "secret",
                   {{"secretName", secret_name(run, i)}});
    }
    const json order{
        {"path", order_file},
        {"fieldRef", {{"fieldPath", fmt::format("metadata.annotations['{}']", order_annotation)}}}};
    add_volume(order_folder, mounted(order_folder), "downwardAPI",
               {{"items", json::array({order})}});
    // The payload is unpacked here, and so never reaches the node's disk.
    add_volume("work", "/tmp", "emptyDir", {{"medium", "Memory"}});
    const json spread{{"maxSkew", 1},
                      {"topologyKey", "kubernetes.io/hostname"},
                      {"whenUnsatisfiable", "ScheduleAnyway"},
                      {"labelSelector", {{"matchLabels", {{run_label, run}}}}}};
    return {{"restartPolicy", "Never"},
            {"automountServiceAccountToken", false},
            {"enableServiceLinks", false},
            {"topologySpreadConstraints", json::array({spread})},
            {"securityContext",
             {{"runAsNonRoot", true},
              {"runAsUser", unprivileged_user},
              {"runAsGroup", unprivileged_user},
              {"seccompProfile", {{"type", "RuntimeDefault"}}}}},
            {"containers", json::array({shard_container_of(run, options, std::move(mounts))})},
            {"volumes", std::move(volumes)}};
}

void lay_template_over(json& pod, const std::filesystem::path& file) {
    const auto refuse = [&file](std::string_view why) {
        throw std::runtime_error(
            fmt::format("--pod-template: {}: {}", printable(file.string()), why));
    };
    const auto limit_depth = [&refuse](int depth, json::parse_event_t /*event*/, json& /*part*/) {
        constexpr int deepest_template = 64;
        if (depth > deepest_template) refuse("it is nested too deeply");
        return true;
    };
    json patch;
    try {
        patch = json::parse(read_file(file), limit_depth);
    } catch (const json::exception& error) {
        refuse(printable(error.what()));
    }
    if (!patch.is_object() || patch.size() != patch.count("metadata") + patch.count("spec"))
        refuse("it must be a JSON object with `metadata`, `spec` or both");
    const json own = pod;
    pod.merge_patch(patch);
    for (const std::string& place :
         {std::string("/spec/containers"), std::string("/spec/volumes"),
          std::string("/spec/restartPolicy"), fmt::format("/metadata/labels/{}", run_label),
          fmt::format("/metadata/annotations/{}", order_annotation)}) {
        const json::json_pointer pointer(place);
        if (!pod.contains(pointer) || pod.at(pointer) != own.at(pointer))
            refuse(fmt::format("{} is Joist's own, and cannot be changed", place));
    }
}

// A shard that fails is not tried again, since it would start late, and the others go on.
json job_object(const std::string& run, const ClusterOptions& options, std::size_t secrets) {
    const Order first{options.is_dry_run ? Order::Kind::unattended : Order::Kind::wait};
    json pod{{"metadata",
              {{"labels", labels_of(run)}, {"annotations", {{order_annotation, first.text()}}}}},
             {"spec", pod_spec_of(run, options, secrets)}};
    if (options.pod_template) lay_template_over(pod, *options.pod_template);
    json spec{{"completionMode", "Indexed"},
              {"completions", options.shards},
              {"parallelism", options.shards},
              {"backoffLimitPerIndex", 0},
              {"template", std::move(pod)}};
    // Without a coordinator, the logs of the pods are the only copy of the results.
    if (!options.is_dry_run) spec["ttlSecondsAfterFinished"] = time_to_keep_job.count();
    return {{"apiVersion", "batch/v1"},
            {"kind", "Job"},
            {"metadata", metadata_of(run, run, options)},
            {"spec", std::move(spec)}};
}

}  // namespace

std::string new_run_name() {
    std::random_device device;
    return fmt::format("joist-{:08x}{:04x}", device(), device() & 0xffff);
}

std::string secret_name(const std::string& run, std::size_t number) {
    return fmt::format("{}-{}", run, payload_folder(number));
}

std::string make_manifest(const std::string& run, const ClusterOptions& options,
                          std::span<const SecretData> secrets) {
    json items = json::array();
    for (const SecretData& secret : secrets)
        items.push_back(secret_object(run, options, items.size(), secret));
    items.push_back(job_object(run, options, secrets.size()));
    try {
        return json{{"apiVersion", "v1"}, {"kind", "List"}, {"items", items}}.dump(2) + '\n';
    } catch (const json::type_error&) {
        throw std::runtime_error("the options for Kubernetes must be in UTF-8");
    }
}

std::string ownership_patch(const std::string& run, const std::string& job_uid) {
    const json owner{{"apiVersion", "batch/v1"}, {"kind", "Job"}, {"name", run}, {"uid", job_uid}};
    return json{{"metadata", {{"ownerReferences", json::array({owner})}}}}.dump();
}

}  // namespace joist::load
