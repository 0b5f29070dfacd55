#include "tools/load/exporters/prometheus.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <list>
#include <system_error>

#include "ports/system/resolver.hpp"
#include "tools/load/exporters/signals.hpp"
#include "tools/text/escaping.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_scrapers = 32;
constexpr std::size_t most_scrape_bytes = 16 << 10;  // of a request
constexpr Duration longest_scrape = 10s;
constexpr Duration longest_wait_for_scrape = 16s;  // a usual interval, and a little more
constexpr std::chrono::milliseconds scrape_poll_interval = 50ms;

// A label's value has no control characters, and is then quoted just as in JSON.
std::string in_braces(const Family::Labels& labels, std::string_view bound = "") {
    std::vector<std::string> parts;
    for (const auto& [name, value] : labels)
        parts.push_back(fmt::format("{}={}", name, json_string(value)));
    if (!bound.empty()) parts.push_back(fmt::format("le=\"{}\"", bound));
    return parts.empty() ? "" : fmt::format("{{{}}}", fmt::join(parts, ","));
}

std::string exposition(const LiveFigures& figures) {
    constexpr std::array units{"", "_seconds", "_bytes"};
    constexpr std::array kinds{"counter", "gauge", "histogram"};
    std::string text;
    for (const auto& [short_name, family] : figures.families) {
        std::string name = fmt::format("joist_{}{}{}", short_name, units[std::size_t(family.unit)],
                                       family.kind == Family::Kind::counter ? "_total" : "");
        std::ranges::replace(name, '.', '_');
        text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, family.help,
                            kinds[std::size_t(family.kind)]);
        for (const auto& [labels, point] : family.points) {
            if (family.kind != Family::Kind::histogram) {
                text += fmt::format("{}{} {}\n", name, in_braces(labels), point.count);
                continue;
            }
            std::uint64_t count = 0;
            for (std::size_t i = 0; i < point.buckets.size(); ++i) {
                count += point.buckets[i];
                const std::string bound =
                    i < bucket_bounds.size() ? fmt::format("{:g}", bucket_bounds[i]) : "+Inf";
                text += fmt::format("{}_bucket{} {}\n", name, in_braces(labels, bound), count);
            }
            text += fmt::format("{0}_sum{1} {2}\n{0}_count{1} {3}\n", name, in_braces(labels),
                                point.sum, point.count);
        }
    }
    return text;
}

// Gives errno, or 0. The address gets the port that was chosen.
int listen_at(Address& address, Descriptor& listener) {
    listener = Descriptor(socket(address.family(), SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    const int on = 1;
    const bool listens =
        listener.is_open() &&
        setsockopt(listener.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener.number(), address.data(), address.size) == 0 &&
        listen(listener.number(), most_scrapers) == 0 &&
        getsockname(listener.number(), address.data(), &address.size) == 0;
    return listens ? 0 : errno;
}

}  // namespace

struct PrometheusEndpoint::Client {
    Descriptor socket;
    Clock::time_point deadline;
    std::string request{};
    std::string reply{};
    std::size_t sent = 0;
    std::shared_ptr<const LiveFigures> figures{};  // those in the reply
};

PrometheusEndpoint::PrometheusEndpoint(std::string_view address) {
    const std::size_t colon = address.rfind(':');
    if (colon == address.npos || colon == 0 || address.find('/') != address.npos) {
        throw std::runtime_error(fmt::format(
            "`{}` is not HOST:PORT, such as 127.0.0.1:9464, or 0.0.0.0:9464 for other machines too",
            printable(address)));
    }
    const auto port = static_cast<std::uint16_t>(parse_count(address.substr(colon + 1), 0, 65535));
    const std::string_view host = address.substr(0, colon);
    const bool has_brackets = host.starts_with('[') && host.ends_with(']');
    Resolved resolved = resolve(std::string(has_brackets ? host.substr(1, host.size() - 2) : host),
                                AF_UNSPEC, port);
    std::string problem = "there is no such host";
    for (Address& candidate : resolved.addresses) {
        if (const int error = listen_at(candidate, listener_)) {
            problem = std::generic_category().message(error);
            if (error == EADDRINUSE) break;
            continue;
        }
        url_ = fmt::format("http://{}:{}/metrics", host, candidate.port().small_value());
        thread_ = start_without_signals([this](const std::stop_token& stop) { serve(stop); });
        return;
    }
    throw std::runtime_error(fmt::format("cannot listen at {}: {}", printable(address), problem));
}

void PrometheusEndpoint::show(std::shared_ptr<const LiveFigures> figures) {
    const std::lock_guard lock(mutex_);
    figures_ = std::move(figures);
    is_scraped_ = false;
}

void PrometheusEndpoint::await_last_scrape() {
    const Clock::time_point latest = Clock::now() + longest_wait_for_scrape;
    const auto is_awaited = [&] {
        const std::lock_guard lock(mutex_);
        const Clock::time_point due = last_scrape_ + time_between_scrapes_;
        return !is_scraped_ && time_between_scrapes_ != 0s && due < latest &&
               Clock::now() < std::min(due + 1s, latest);
    };
    while (is_awaited() && !is_interrupted_within(scrape_poll_interval)) {
    }
}

void PrometheusEndpoint::answer(Client& client) {
    const std::string_view request = client.request;
    const bool is_head = request.starts_with("HEAD ");
    const std::string_view target = request.substr(request.find(' ') + 1);
    std::string_view status = "200 OK";
    if (!is_head && !request.starts_with("GET ")) {
        status = "405 Method Not Allowed\r\nAllow: GET, HEAD";
    } else if (!target.starts_with("/metrics ") && !target.starts_with("/metrics?")) {
        status = "404 Not Found";
    } else {
        const std::lock_guard lock(mutex_);
        client.figures = figures_;
    }
    const std::string body = client.figures ? exposition(*client.figures) : "GET /metrics\n";
    client.reply = fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
        "Content-Length: {}\r\nConnection: close\r\n\r\n{}",
        status, body.size(), is_head ? std::string_view() : body);
}

bool PrometheusEndpoint::advance(Client& client) {
    if (Clock::now() > client.deadline) return false;
    while (client.reply.empty()) {
        std::array<char, 4096> room;
        const ssize_t count = recv(client.socket.number(), room.data(), room.size(), 0);
        if (count <= 0) return count < 0 && errno == EAGAIN;
        client.request.append(room.data(), static_cast<std::size_t>(count));
        if (client.request.size() > most_scrape_bytes) return false;
        if (client.request.find("\r\n\r\n") != std::string::npos) answer(client);
    }
    while (client.sent < client.reply.size()) {
        const ssize_t count = send(client.socket.number(), client.reply.data() + client.sent,
                                   client.reply.size() - client.sent, MSG_NOSIGNAL);
        if (count < 0) return errno == EAGAIN;
        client.sent += static_cast<std::size_t>(count);
    }
    if (!client.figures) return false;
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    if (last_scrape_ != Clock::time_point()) time_between_scrapes_ = now - last_scrape_;
    last_scrape_ = now;
    is_scraped_ |= client.figures == figures_;
    return false;
}

void PrometheusEndpoint::serve(const std::stop_token& stop) {
    std::list<Client> clients;
    while (!stop.stop_requested()) {
        std::vector<pollfd> watched{{listener_.number(), POLLIN, 0}};
        for (const Client& client : clients) {
            watched.push_back({client.socket.number(),
                               static_cast<short>(client.reply.empty() ? POLLIN : POLLOUT), 0});
        }
        poll(watched.data(), watched.size(), scrape_poll_interval.count());
        if (watched.front().revents != 0) {
            const int number =
                accept4(listener_.number(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
            // The run may have used up the descriptors, and the listener then stays ready.
            if (number < 0) std::this_thread::sleep_for(scrape_poll_interval);
            if (number >= 0) clients.push_back({Descriptor(number), Clock::now() + longest_scrape});
            if (clients.size() > most_scrapers) clients.pop_front();
        }
        clients.remove_if([this](Client& client) { return !advance(client); });
    }
}

}  // namespace joist::load
