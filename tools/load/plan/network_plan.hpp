// The flags that say how a test reaches its servers. For the main thread, before the run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/load/transport/network.hpp"

namespace joist::load {

class Planner;
struct Flags;

// As they were typed.
struct NetworkFlags {
    std::optional<std::string> http;
    std::optional<std::string> proxy;
    std::optional<std::string> no_proxy;
    std::vector<std::string> fixed_hosts;
    std::optional<std::string> unix_socket;
    std::optional<std::string> ca_file;
    std::optional<std::string> certificate_file;
    std::optional<std::string> key_file;
    std::optional<std::string> key_password;
    bool is_insecure = false;
};

// It reads the environment's proxy variables too. Errors go to the planner.
NetworkSettings plan_network(Planner& planner, const NetworkFlags& flags);

// The lines of -H, with one for the credentials of --basic-auth, or else of the test's URL.
std::vector<std::string> header_lines(Planner& planner, const Flags& flags,
                                      const std::optional<Url>& url);

}  // namespace joist::load
