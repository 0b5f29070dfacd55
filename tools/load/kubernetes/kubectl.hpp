// Runs the user's own kubectl, several calls at a time, and notes Ctrl-C meanwhile. So the cluster,
// the credentials and the default namespace are whatever that kubectl uses. For the main thread.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tools/load/kubernetes/cluster_options.hpp"

namespace joist::load {

// The fields change only within Kubectl::wait().
struct KubectlCall {
    bool has_succeeded() const { return is_over && exit_code == 0; }
    // What it wrote to standard error, as one printable line.
    std::string complaint() const;

    std::string output;  // the caller may take from its front
    std::string errors;
    std::int64_t exit_code = 0;
    bool is_over = false;
};

class Kubectl {
public:
    // How long to wait for a call. With its own --request-timeout, kubectl would no longer find the
    // credentials of a pod that it runs in.
    static constexpr std::chrono::seconds patience{120};

    explicit Kubectl(const ClusterOptions& options);
    Kubectl(const Kubectl&) = delete;
    Kubectl& operator=(const Kubectl&) = delete;
    // Ends the calls that are still going.
    ~Kubectl();

    // Throws std::runtime_error if kubectl cannot be started.
    std::shared_ptr<KubectlCall> start(const std::vector<std::string>& words,
                                       std::string input = {});
    // As start(), and waits for the end of the call, for `patience`, or for a second Ctrl-C.
    KubectlCall run(const std::vector<std::string>& words, std::string input = {});
    // Kills the kubectl of a call that start() gave, if it is still going.
    void end(const KubectlCall& call);

    // Returns once a call has news or a signal has come, or else after that time.
    void wait(Duration most);
    // How many times the user has asked to stop, by Ctrl-C, SIGTERM or a hangup.
    std::size_t interruptions() const;

private:
    struct Loop;

    std::vector<std::string> common_words_;
    std::unique_ptr<Loop> loop_;
};

}  // namespace joist::load
