// A run's objects in the cluster. They are created with this object, and deleted with it. For the
// main thread.
#pragma once

#include <optional>
#include <span>

#include "tools/load/kubernetes/kubectl.hpp"
#include "tools/load/kubernetes/payload.hpp"
#include "tools/load/kubernetes/pod_status.hpp"
#include "tools/load/kubernetes/protocol.hpp"

namespace joist::load {

class ClusterJob {
public:
    // Throws std::runtime_error, and then leaves nothing behind.
    ClusterJob(Kubectl& kubectl, const ClusterOptions& options,
               std::span<const SecretData> payload);
    ClusterJob(const ClusterJob&) = delete;
    ClusterJob& operator=(const ClusterJob&) = delete;
    ~ClusterJob();

    const std::string& name() const { return name_; }

    // Replaces any order that has yet to be sent.
    void give(Order order) { unsent_ = std::move(order); }
    // Keeps the calls of kubectl going, without waiting. It gives the pods when it has a new list,
    // which it asks for once in that time.
    std::optional<std::vector<PodStatus>> poll(Duration between_lists);
    // Why the cluster could not be asked or told the last time, or else nothing.
    std::string trouble() const { return order_trouble_.empty() ? list_trouble_ : order_trouble_; }
    // What the Job's controller last said of a pod that it could not create, or else nothing.
    std::string why_pods_are_missing();

private:
    using Clock = std::chrono::steady_clock;

    void create(const std::string& manifest);
    KubectlCall delete_objects();
    void send_order();
    std::string selector() const;

    Kubectl& kubectl_;
    const ClusterOptions& options_;
    std::string name_;
    std::vector<std::string> secrets_;  // as kubectl names them

    std::shared_ptr<KubectlCall> listing_;
    Clock::time_point listed_at_;
    std::string list_trouble_;

    std::optional<Order> unsent_;
    Order last_order_;
    std::shared_ptr<KubectlCall> ordering_;
    Clock::time_point next_order_at_;
    std::string order_trouble_;
};

}  // namespace joist::load
