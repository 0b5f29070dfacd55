#include "tools/load/transport/network.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <stdexcept>

#include "tools/text/printable.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/print.hpp"

namespace joist::load {

std::shared_ptr<const TlsContext> TlsTrust::make_context() const {
    LooseArena arena;
    const TlsContext::Made made = TlsContext::make(arena, {.verifies = verifies,
                                                           .is_lenient = true,
                                                           .authorities = ca_file,
                                                           .certificate = certificate_file,
                                                           .key = key_file,
                                                           .password = key_password});
    if (made.context != nullptr) return made.context;
    const Term detail = made.problem[1];
    const Term option = detail.is_tuple(2) ? detail[0] : Term::nil();
    const std::string why =
        text_of_characters(detail.is_tuple(2) ? detail[1] : detail).value_or("");
    if (option == "certfile"_atom) {
        throw std::runtime_error("cannot read a certificate in PEM from " +
                                 printable(certificate_file) + ": " + why);
    }
    if (option == "keyfile"_atom) {
        throw std::runtime_error("cannot read the certificate's key from " +
                                 printable(key_file.empty() ? certificate_file : key_file) + ": " +
                                 why + "; see --key and --key-password");
    }
    throw std::runtime_error("cannot set up TLS: " + to_string(detail));
}

FixedHost FixedHost::parse(std::string_view text) {
    const auto refuse = [text](const std::string& why) {
        return std::runtime_error('`' + printable(text) + "` " + why);
    };
    const std::size_t first_colon = text.find(':');
    const std::size_t colon = text.find(':', first_colon + 1);
    const std::string place(text.substr(0, colon));
    const std::optional<Url> url = Url::parse("http://" + place);
    if (colon == text.npos || colon == first_colon + 1 || !url ||
        place.find_first_of("/?#@*") != place.npos)
        throw refuse("is not HOST:PORT:ADDRESS, such as shop.example:443:10.0.0.7");
    FixedHost fixed{url->endpoint.host, url->endpoint.port};
    for (std::size_t at = colon; at < text.size();) {
        const std::size_t end = std::min(text.find(',', at + 1), text.size());
        std::string address(text.substr(at + 1, end - at - 1));
        if (address.starts_with('[') && address.ends_with(']'))
            address = address.substr(1, address.size() - 2);
        in6_addr bytes{};
        if (inet_pton(AF_INET, address.c_str(), &bytes) != 1 &&
            inet_pton(AF_INET6, address.c_str(), &bytes) != 1)
            throw refuse("has `" + printable(address) + "`, which is not an IP address");
        fixed.addresses.push_back(std::move(address));
        at = end;
    }
    return fixed;
}

const FixedHost* NetworkSettings::fixed_host_for(const Endpoint& endpoint) const {
    for (const FixedHost& fixed : fixed_hosts) {
        if (fixed.host == endpoint.host && fixed.port == endpoint.port) return &fixed;
    }
    return nullptr;
}

// A proxy would look the name up for itself, and so could not keep to a fixed address.
const Proxy* NetworkSettings::proxy_for(const Endpoint& endpoint) const {
    if (!unix_socket.empty() || fixed_host_for(endpoint) != nullptr) return nullptr;
    return proxies.choose(endpoint);
}

}  // namespace joist::load
