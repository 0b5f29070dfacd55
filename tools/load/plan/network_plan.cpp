#include "tools/load/plan/network_plan.hpp"

#include <fmt/format.h>
#include <sys/un.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "tools/load/plan/planner.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

Offer offer_named(const std::string& version) {
    if (version == "1.1") return Offer::http1;
    if (version == "2") return Offer::http2;
    throw std::runtime_error(fmt::format("`{}` is not 1.1 or 2", printable(version)));
}

void check_unix_socket(const std::string& path) {
    constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
    if (path.size() > longest)
        throw std::runtime_error(fmt::format("a socket's path has at most {} bytes", longest));
    std::error_code ignored;
    if (!std::filesystem::is_socket(path, ignored))
        throw std::runtime_error(fmt::format("there is no socket at `{}`", printable(path)));
}

void plan_trust(Planner& planner, const NetworkFlags& flags, TlsTrust& trust) {
    trust = {.verifies = !flags.is_insecure, .ca_file = flags.ca_file.value_or("")};
    if (flags.ca_file) planner.with_flag("--cacert", [&] { trust.make_context(); });
    if (!flags.certificate_file) return;
    trust.certificate_file = *flags.certificate_file;
    trust.key_file = flags.key_file.value_or("");
    trust.key_password = flags.key_password.value_or("");
    planner.with_flag("--cert", [&] {
        if (trust.certificate_file.empty()) throw std::runtime_error("the file has no name");
        TlsTrust identity = trust;
        identity.verifies = false;
        identity.ca_file.clear();
        identity.make_context();
    });
}

// As in curl, an empty --proxy stands for none at all.
void plan_proxies(Planner& planner, const NetworkFlags& flags, ProxyRules& rules) {
    if (!flags.proxy) rules = ProxyRules::from_environment();
    if (flags.no_proxy) rules.exceptions = HostList(*flags.no_proxy);
    if (!flags.proxy || flags.proxy->empty()) return;
    planner.with_flag("--proxy", [&] {
        const Proxy proxy = Proxy::parse(*flags.proxy, "--proxy");
        if (!proxy.problem.empty()) throw std::runtime_error(proxy.problem);
        rules.for_clear_text = rules.for_tls = proxy;
    });
}

void add_fixed_host(NetworkSettings& network, const std::string& text) {
    FixedHost fixed = FixedHost::parse(text);
    const Endpoint endpoint{fixed.host, fixed.port};
    if (network.fixed_host_for(endpoint) != nullptr) {
        throw std::runtime_error(fmt::format("{}:{} comes twice; put commas between its addresses",
                                             fixed.host, fixed.port));
    }
    const Proxy* proxy = network.proxies.choose(endpoint);
    if (proxy != nullptr && !network.proxies.is_from_environment && proxy->endpoint != endpoint) {
        throw std::runtime_error(fmt::format(
            "the proxy would look up {} for itself; name it in --no-proxy too", fixed.host));
    }
    network.fixed_hosts.push_back(std::move(fixed));
}

}  // namespace

NetworkSettings plan_network(Planner& planner, const NetworkFlags& flags) {
    NetworkSettings network;
    if (flags.http) planner.with_flag("--http", [&] { network.http = offer_named(*flags.http); });
    plan_trust(planner, flags, network.trust);
    plan_proxies(planner, flags, network.proxies);
    for (const std::string& text : flags.fixed_hosts)
        planner.with_flag("--resolve", [&] { add_fixed_host(network, text); });
    if (flags.unix_socket) {
        planner.with_flag("--unix-socket", [&] {
            check_unix_socket(*flags.unix_socket);
            network.unix_socket = *flags.unix_socket;
        });
    }
    return network;
}

std::vector<std::string> header_lines(Planner& planner, const Flags& flags,
                                      const std::optional<Url>& url) {
    std::vector<std::string> lines = flags.headers;
    const bool has_header = std::ranges::any_of(lines, [](const std::string& line) {
        return in_lower_case(line).starts_with("authorization:");
    });
    if (flags.basic_auth) {
        planner.with_flag("--basic-auth", [&] {
            if (flags.basic_auth->find(':') == std::string::npos)
                throw std::runtime_error("a colon must stand between the user and the password");
            if (has_header) throw std::runtime_error("-H gives an Authorization header too");
        });
    }
    const std::string credentials = flags.basic_auth.value_or(url ? url->credentials : "");
    if (!credentials.empty() && !has_header)
        lines.push_back("Authorization: " + basic_authorization(credentials));
    return lines;
}

}  // namespace joist::load
