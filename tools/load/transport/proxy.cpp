#include "tools/load/transport/proxy.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>

namespace joist::load {
namespace {

// The four or sixteen bytes of an address, or none if the text is not one.
std::string address_bytes(std::string_view text) {
    const bool is_short = text.find(':') == text.npos;
    std::array<char, sizeof(in6_addr)> bytes{};
    if (inet_pton(is_short ? AF_INET : AF_INET6, std::string(text).c_str(), bytes.data()) != 1)
        return "";
    return {bytes.data(), is_short ? sizeof(in_addr) : sizeof(in6_addr)};
}

// The range is an address, with or without a slash and the length of a prefix.
bool is_in_range(std::string_view host, std::string_view range) {
    const std::size_t slash = range.find('/');
    const std::string own = address_bytes(host);
    const std::string first = address_bytes(range.substr(0, slash));
    if (own.empty() || own.size() != first.size()) return false;
    std::size_t length = 8 * own.size();
    if (slash != range.npos) {
        const auto [end, error] = std::from_chars(range.begin() + slash + 1, range.end(), length);
        if (error != std::errc() || end != range.end() || length > 8 * own.size()) return false;
    }
    for (std::size_t bit = 0; bit < length; ++bit) {
        if (((own[bit / 8] ^ first[bit / 8]) & (0x80 >> bit % 8)) != 0) return false;
    }
    return true;
}

bool is_in_domain(std::string_view host, std::string_view domain) {
    domain.remove_prefix(std::min(domain.find_first_not_of("*."), domain.size()));
    if (host.ends_with('.')) host.remove_suffix(1);
    if (domain.ends_with('.')) domain.remove_suffix(1);
    if (domain.empty() || !host.ends_with(domain)) return false;
    host.remove_suffix(domain.size());
    return host.empty() || host.ends_with('.');
}

bool entry_covers(std::string_view entry, const Endpoint& endpoint) {
    if (entry == "*") return true;
    // The colons of an IPv6 address without brackets start no port.
    const std::size_t colon = entry.rfind(':');
    if (colon != entry.npos && (entry.find(':') == colon || entry[colon - 1] == ']')) {
        if (entry.substr(colon + 1) != std::to_string(endpoint.port)) return false;
        entry = entry.substr(0, colon);
    }
    if (entry.starts_with('[') && entry.ends_with(']')) entry = entry.substr(1, entry.size() - 2);
    return address_bytes(endpoint.host).empty() ? is_in_domain(endpoint.host, entry)
                                                : is_in_range(endpoint.host, entry);
}

bool is_this_machine(const Endpoint& endpoint) {
    return HostList("localhost 127.0.0.0/8 0.0.0.0 ::1").covers(endpoint);
}

// The first of the variables that is set and not empty, or null.
const char* first_set(const char* lower, const char* upper) {
    for (const char* name : {lower, upper}) {
        const char* value = std::getenv(name);
        if (value != nullptr && *value != '\0') return name;
    }
    return nullptr;
}

}  // namespace

Proxy Proxy::parse(std::string_view text, std::string_view flag_or_variable) {
    Proxy proxy;
    proxy.source = flag_or_variable;
    const std::string whole = (text.find("://") == text.npos ? "http://" : "") + std::string(text);
    const std::optional<Url> url = Url::parse(whole);
    if (!in_lower_case(whole).starts_with("http://")) {
        proxy.problem = "only http:// proxies are implemented, and not SOCKS or TLS to a proxy";
    } else if (!url || url->target != "/" || whole.find('#') != whole.npos) {
        // With a `#` in a password, the part before it could be taken for the host and the port.
        proxy.problem = "it is not of the form http://USER:PASSWORD@HOST:PORT or http://HOST:PORT";
    } else {
        proxy.endpoint = url->endpoint;
        if (!url->credentials.empty()) {
            proxy.authorization =
                "Proxy-Authorization: " + basic_authorization(url->credentials) + "\r\n";
        }
    }
    return proxy;
}

std::string Proxy::tunnel_request(const Endpoint& to) const {
    const std::string host = to.host.find(':') != to.host.npos ? '[' + to.host + ']' : to.host;
    const std::string place = host + ':' + std::to_string(to.port);
    return "CONNECT " + place + " HTTP/1.1\r\nHost: " + place + "\r\nUser-Agent: joist\r\n" +
           authorization + "\r\n";
}

std::string Proxy::forwarded(std::string_view request, const Endpoint& to) const {
    const std::size_t target = request.find(' ') + 1;
    const std::size_t fields = request.find('\n') + 1;
    std::string changed(request.substr(0, target));
    changed.append(to.url()).append(request.substr(target, fields - target));
    changed.append(authorization).append(request.substr(fields));
    return changed;
}

HostList::HostList(std::string_view text) {
    while (!text.empty()) {
        const std::string_view entry = text.substr(0, text.find_first_of(", \t\r\n"));
        if (!entry.empty()) entries_.push_back(in_lower_case(entry));
        text.remove_prefix(std::min(entry.size() + 1, text.size()));
    }
}

bool HostList::covers(const Endpoint& endpoint) const {
    return std::ranges::any_of(
        entries_, [&endpoint](const std::string& entry) { return entry_covers(entry, endpoint); });
}

ProxyRules ProxyRules::from_environment() {
    ProxyRules rules;
    rules.is_from_environment = true;
    if (const char* name = first_set("http_proxy", "HTTP_PROXY"))
        rules.for_clear_text = Proxy::parse(std::getenv(name), name);
    if (const char* name = first_set("https_proxy", "HTTPS_PROXY"))
        rules.for_tls = Proxy::parse(std::getenv(name), name);
    if (const char* name = first_set("no_proxy", "NO_PROXY"))
        rules.exceptions = HostList(std::getenv(name));
    return rules;
}

const Proxy* ProxyRules::choose(const Endpoint& endpoint) const {
    const std::optional<Proxy>& proxy = endpoint.is_secure ? for_tls : for_clear_text;
    if (!proxy || exceptions.covers(endpoint)) return nullptr;
    // To a proxy elsewhere, `localhost` would mean the proxy's own machine.
    if (is_from_environment && is_this_machine(endpoint) && !is_this_machine(proxy->endpoint))
        return nullptr;
    return &*proxy;
}

}  // namespace joist::load
