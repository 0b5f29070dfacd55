#include "tools/load/kubernetes/cluster_job.hpp"

#include <fmt/format.h>

#include <utility>

#include "tools/load/kubernetes/manifest.hpp"
#include "tools/text/printable.hpp"
#include "tools/text/standard_streams.hpp"

namespace joist::load {

ClusterJob::ClusterJob(Kubectl& kubectl, const ClusterOptions& options,
                       std::span<const SecretData> payload)
    : kubectl_(kubectl), options_(options), name_(new_run_name()) {
    for (std::size_t i = 0; i < payload.size(); ++i)
        secrets_.push_back("secret/" + secret_name(name_, i));
    create(make_manifest(name_, options, payload));
}

// kubectl goes on after an object that is refused, so a failure may have created the others.
void ClusterJob::create(const std::string& manifest) {
    KubectlCall call = kubectl_.run(
        {"create", "--filename=-", R"(--output=jsonpath={.kind}={.metadata.uid}{"\n"})"}, manifest);
    constexpr std::string_view job_line = "Job=";
    const std::size_t found = call.output.rfind(job_line);
    if (call.has_succeeded() && found != std::string::npos) {
        std::string uid = call.output.substr(found + job_line.size());
        std::erase(uid, '\n');
        // If this process is killed, the Secrets then go when the cluster deletes the Job.
        std::vector<std::string> words{"patch", "--type=merge",
                                       "--patch=" + ownership_patch(name_, uid)};
        words.insert(words.end(), secrets_.begin(), secrets_.end());
        call = kubectl_.run(words);
        if (call.has_succeeded()) return;
    }
    delete_objects();
    throw std::runtime_error("kubectl could not create the test: " + call.complaint());
}

KubectlCall ClusterJob::delete_objects() {
    std::vector<std::string> words{"delete", "--ignore-not-found", "--wait=false", "job/" + name_};
    words.insert(words.end(), secrets_.begin(), secrets_.end());
    return kubectl_.run(words);
}

ClusterJob::~ClusterJob() {
    std::string complaint;
    try {
        const KubectlCall call = delete_objects();
        if (call.has_succeeded()) return;
        complaint = call.complaint();
    } catch (const std::runtime_error& error) {
        complaint = error.what();
    }
    report_error(fmt::format(
        "the Job may still be running, since kubectl could not delete it: {}\n"
        "To delete it{}: kubectl delete jobs,secrets {}",
        complaint,
        options_.context || options_.name_space ? ", in the same context and namespace" : "",
        selector()));
}

std::string ClusterJob::selector() const {
    return fmt::format("--selector={}={}", run_label, name_);
}

// One order is on its way at a time, so that they arrive in turn. One that fails is sent again.
void ClusterJob::send_order() {
    if (ordering_ != nullptr && ordering_->is_over) {
        const std::shared_ptr<KubectlCall> call = std::exchange(ordering_, nullptr);
        order_trouble_ = call->has_succeeded() ? "" : call->complaint();
        if (!call->has_succeeded()) next_order_at_ = Clock::now() + std::chrono::milliseconds(500);
        if (!call->has_succeeded() && !unsent_) unsent_ = last_order_;
    }
    if (ordering_ != nullptr || !unsent_ || Clock::now() < next_order_at_) return;
    last_order_ = *std::exchange(unsent_, std::nullopt);
    ordering_ = kubectl_.start({"annotate", "pods", selector(), "--overwrite",
                                fmt::format("{}={}", order_annotation, last_order_.text())});
}

std::optional<std::vector<PodStatus>> ClusterJob::poll(Duration between_lists) {
    send_order();
    const Clock::time_point now = Clock::now();
    if (listing_ == nullptr && now >= listed_at_ + between_lists) {
        listing_ = kubectl_.start({"get", "pods", selector(), "--output=json"});
        listed_at_ = now;
    }
    if (listing_ == nullptr || (!listing_->is_over && now < listed_at_ + Kubectl::patience))
        return std::nullopt;
    const std::shared_ptr<KubectlCall> call = std::exchange(listing_, nullptr);
    listed_at_ = now;
    list_trouble_ = call->has_succeeded() ? "" : call->complaint();
    try {
        if (call->has_succeeded()) return read_pod_list(call->output);
    } catch (const std::runtime_error& error) {
        list_trouble_ = error.what();
    }
    return std::nullopt;
}

std::string ClusterJob::why_pods_are_missing() {
    const KubectlCall call = kubectl_.run(
        {"get", "events", "--field-selector=reason=FailedCreate,involvedObject.name=" + name_,
         "--output=jsonpath={.items[-1:].message}"});
    return call.has_succeeded() ? printable(call.output) : "";
}

}  // namespace joist::load
