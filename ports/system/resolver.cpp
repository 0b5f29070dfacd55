#include "ports/system/resolver.hpp"

#include <netdb.h>

#include <cstring>

namespace joist {

Resolved resolve(const std::string& host, int family, std::uint16_t port) {
    addrinfo hints{};
    hints.ai_family = family;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* first = nullptr;
    errno = 0;
    Resolved resolved{getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first)};
    if (resolved.status != 0) return resolved;
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
    for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
        Address& address = resolved.addresses.emplace_back();
        address.size = std::min(entry->ai_addrlen, address.size);
        std::memcpy(address.data(), entry->ai_addr, address.size);
    }
    return resolved;
}

}  // namespace joist
