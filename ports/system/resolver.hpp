// The system's resolver. It may wait for long, so it is not for a scheduler's thread.
#pragma once

#include <string>
#include <vector>

#include "ports/system/sockets.hpp"

namespace joist {

struct Resolved {
    int status;  // of getaddrinfo(). After a failure, errno is 0 or the cause
    std::vector<Address> addresses{};
};

Resolved resolve(const std::string& host, int family, std::uint16_t port);

}  // namespace joist
