// The servers of a run, each looked up once, on a thread of its own. Any thread may use these.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "ports/system/sockets.hpp"
#include "tools/load/http/url.hpp"

namespace joist::load {

struct Trust {
    bool verifies = true;
    std::string authorities;  // a file, or empty for the system's

    // The context for TlsSession. Throws std::runtime_error.
    Term make_context() const;
};

struct Origin {
    static constexpr std::size_t none = SIZE_MAX;

    // The next four do not change once this is set.
    std::atomic<bool> is_ready = false;
    std::vector<Address> addresses;
    Term tls = Term::none();
    std::string_view cause;  // of the error, if there are no addresses
    std::string detail;

    // The first address that took a connection is the only one used from then on.
    std::atomic<std::size_t> good_address = none;
    // It has answered on a connection that had been used before.
    std::atomic<bool> keeps_alive = false;
    Instant sought_at;
};

class Origins {
public:
    explicit Origins(Trust trust) : trust_(std::move(trust)) {}

    std::shared_ptr<Origin> find(const Site& site, Instant now);
    // Only before the run: looks it up on this thread.
    std::shared_ptr<Origin> await(const Site& site);

private:
    const Trust trust_;
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Origin>> known_;
};

}  // namespace joist::load
