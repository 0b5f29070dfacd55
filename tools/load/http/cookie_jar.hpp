// The cookies of one user, by the rules of RFC 6265 but for its list of public suffixes. One thread
// at a time may use a jar.
#pragma once

#include <chrono>
#include <vector>

#include "tools/load/http/url.hpp"

namespace joist::load {

class CookieJar {
public:
    using Time = std::chrono::sys_time<std::chrono::milliseconds>;

    // A full jar drops its oldest cookie to make room. A cookie that is too large is ignored.
    static constexpr std::size_t most_cookies = 200;
    static constexpr std::size_t most_cookie_bytes = 8192;

    // The endpoint as its cookies know it when a request names it by that Host header.
    static Endpoint named_by(Endpoint endpoint, std::string_view host_header);

    bool empty() const { return cookies_.empty(); }
    void take(std::string_view set_cookie, const Endpoint& endpoint, std::string_view target,
              Time now);
    // For the endpoint's host alone, and the path of the target. It lasts as long as the jar.
    void set(std::string_view name, std::string_view value, const Endpoint& endpoint,
             std::string_view target);
    // Drops those of that name, of every host.
    void clear(std::string_view name);
    // Appends `a=1; b=2`, after `; ` unless `out` is empty.
    void append_for(std::string& out, const Endpoint& endpoint, std::string_view target,
                    Time now) const;
    // The value of the newest cookie of that name, or null.
    const std::string* find(std::string_view name, Time now) const;

private:
    struct Cookie {
        std::string name;
        std::string value;
        std::string domain;
        std::string path;
        Time expiry = Time::max();
        bool is_host_only = true;
        bool is_secure = false;
    };

    static void read_attributes(std::string_view text, Cookie& cookie, Time now);
    void keep(Cookie cookie, Time now);

    std::vector<Cookie> cookies_;  // oldest first
};

}  // namespace joist::load
