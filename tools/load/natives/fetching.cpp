#include "tools/load/natives/fetching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "tools/load/http/debug_text.hpp"
#include "tools/load/http/secrets.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/map.hpp"

namespace joist::load {
namespace {

// Of one user. Past it, the one that has been idle longest is closed.
constexpr std::size_t most_connections = 16;
constexpr std::size_t most_decoded_bytes = std::size_t{1} << 30;

Endpoint cookie_endpoint(const Fetch& fetch) {
    const Endpoint& endpoint = fetch.connection.endpoint();
    return fetch.request.has_host ? CookieJar::named_by(endpoint, fetch.request.host) : endpoint;
}

void use_connection(User& user, Fetch& fetch, std::vector<Connection>::iterator connection) {
    fetch.connection = *connection;
    std::rotate(connection, connection + 1, user.connections.end());
}

// The other connections of a batch may be in use, so those are closed only when it is over.
void connect_to(LoadTest& test, Host& host, User& user, Fetch& fetch, const Endpoint& endpoint) {
    std::vector<Connection>& all = user.connections;
    if (const auto found = std::ranges::find(all, endpoint, &Connection::endpoint);
        found != all.end())
        return use_connection(user, fetch, found);
    fetch.connection = all.emplace_back(test.runtime(), test.origins(), endpoint);
    if (&fetch == &user.fetch) close_spare_connections(host, user);
}

// The values of a name that comes more than once are joined.
Term header_map(Arena& heap, const Reply& reply) {
    std::vector<std::pair<std::string_view, std::string_view>> fields;
    reply.each_field([&](auto name, auto value) { fields.emplace_back(name, value); });
    std::ranges::sort(fields, {},
                      [](auto& field) { return std::pair(field.first, field.second.data()); });
    std::vector<map::Entry> entries;
    entries.reserve(fields.size());
    std::string joined;
    for (auto field = fields.begin(); field != fields.end();) {
        const std::string_view name = field->first;
        joined = field->second;
        for (++field; field != fields.end() && field->first == name; ++field)
            joined.append(", ") += field->second;
        entries.push_back({bits::from_bytes(heap, name), bits::from_bytes(heap, joined)});
    }
    return map::from_entries(heap, entries);
}

Term outcome_of(Context& context, const Reply& reply, std::string_view error, bool is_discarded) {
    Arena& heap = context.heap();
    if (!error.empty()) {
        const Term cause = context.atoms().intern(error);
        return error_term(heap, cause.is_value() ? cause : "error"_atom);
    }
    const map::Entry status{"status"_atom, Term::small(reply.status)};
    if (is_discarded) return ok_term(heap, map::from_entries(heap, {&status, 1}));
    context.charge((reply.body.size() + reply.fields.size()) / sizeof(Term));
    const Term body = bits::from_bytes(heap, reply.body);
    if (!body.is_value()) return error_term(heap, "body_too_large"_atom);
    return ok_term(
        heap,
        map::from_entries(
            heap, std::array<map::Entry, 3>{
                      {{"body"_atom, body}, {"headers"_atom, header_map(heap, reply)}, status}}));
}

// A body cannot be sent without the password in it, as a header can. A move to TLS on the same host
// gives nothing away.
bool would_leak(const Request& request, int status, const Endpoint& from, const Endpoint& to) {
    const bool is_upgrade = from.host == to.host && !from.is_secure && to.is_secure;
    return from != to && !is_upgrade && request.survives(status) && holds_password(request.body);
}

// Keeps the cookies and decodes the body. Gives where to go next, if the reply is a redirect.
std::optional<Url> process_reply(LoadTest& test, Host& host, User& user, Fetch& fetch) {
    Exchange& exchange = *fetch.exchange;
    Reply& reply = exchange.reply;
    if (!exchange.error.empty() || reply.fields.empty()) return std::nullopt;
    const Endpoint& endpoint = fetch.connection.endpoint();
    reply.each_field([&](std::string_view name, std::string_view value) {
        if (name == "set-cookie")
            user.cookies.take(value, cookie_endpoint(fetch), fetch.request.target,
                              cookie_time(host));
    });
    const bool redirects = ((reply.status >= 301 && reply.status <= 303) || reply.status == 307 ||
                            reply.status == 308) &&
                           fetch.request.redirects.value_or(test.plan().redirects) != 0;
    const std::optional<std::string_view> location =
        redirects ? reply.field("location") : std::nullopt;
    if (!location) {
        // A range is of the coded bytes, so it cannot be decoded by itself.
        constexpr int partial_content = 206;
        if (reply.status == partial_content) return std::nullopt;
        exchange.error =
            reply.decode_body(std::min(test.plan().most_body_bytes, most_decoded_bytes));
        return std::nullopt;
    }
    const Url here{endpoint, fetch.request.target};
    std::optional<Url> next = Url::parse(*location, &here);
    if (!next) exchange.error = "bad_redirect";
    if (next && would_leak(fetch.request, reply.status, endpoint, next->endpoint))
        exchange.error = "unsafe_redirect";
    if (fetch.redirects_left-- == 0) exchange.error = "too_many_redirects";
    return exchange.error.empty() ? next : std::nullopt;
}

void show_exchange(LoadTest& test, Host& host, const Fetch& fetch) {
    test.show(host, [&fetch] {
        const Exchange& exchange = *fetch.exchange;
        const std::string took = show_duration(exchange.ended - fetch.step->began);
        if (!exchange.error.empty())
            return fmt::format("* {}: {} after {}\n\n", fetch.step->name, exchange.error, took);
        return with_line_prefix(
                   "< ",
                   fmt::format("{} in {}, by {}, for {}\n{}\n{}", exchange.reply.status, took,
                               protocol_names[static_cast<std::size_t>(exchange.protocol)],
                               fetch.step->name, exchange.reply.fields, exchange.reply.body)) +
               '\n';
    });
}

void record_exchange(LoadTest& test, Host& host, User& user, Fetch& fetch, bool is_redirect) {
    const Exchange& exchange = *fetch.exchange;
    const Request& request = fetch.request;
    OpenStep& step = *fetch.step;
    step.began += exchange.held_back + exchange.queued;
    step.wait += exchange.queued;
    step.deadline += exchange.held_back;
    const bool has_reply = exchange.error.empty();
    const Statuses& expected = request.expected.empty() ? test.plan().expected : request.expected;
    test.close_step(
        host, user, step,
        {.status = has_reply ? exchange.reply.status : 0,
         .error = exchange.error,
         .has_wrong_status = has_reply && !is_redirect && !expected.expects(exchange.reply.status),
         .is_redirect = is_redirect,
         .protocol = exchange.protocol,
         .phases = exchange.clock.phases()},
        exchange.ended, {request.method, fetch.connection.prefix(), request.target});
    show_exchange(test, host, fetch);
    const LoadTest::Recording metrics = test.record(host);
    metrics->connections += exchange.traffic.connections;
    metrics->bytes_sent += exchange.traffic.bytes_sent;
    metrics->bytes_received += exchange.traffic.bytes_received;
    metrics->resent += exchange.resent;
    if (exchange.is_upload_stopped) ++metrics->uploads_stopped;
}

void recycle_buffers(Exchange& exchange) {
    for (std::string* buffer : {&exchange.request, &exchange.reply.fields, &exchange.reply.body})
        recycle(*buffer);
}

Result await_reply(Context& context, Args /*args*/) {
    LoadTest& test = LoadTest::of(context);
    User& user = test.user(context);
    if (advance_fetch(context, test, user, user.fetch)) return take_outcome(context, user.fetch);
    return context.resume_when_woken(await_reply, {});
}

}  // namespace

CookieJar::Time cookie_time(Host& host) {
    return CookieJar::Time(std::chrono::floor<std::chrono::milliseconds>(
        host.now().time_since_epoch() + host.shared().time_offset));
}

void close_spare_connections(Host& host, User& user) {
    for (std::vector<Connection>& all = user.connections; all.size() > most_connections;) {
        all.front().close(host);
        all.erase(all.begin());
    }
}

// A URL that starts as one of the user's connections does needs no parsing.
bool aim(LoadTest& test, Host& host, User& user, Fetch& fetch, std::string_view url) {
    const auto known = std::ranges::find_if(user.connections, [url](const Connection& connection) {
        const std::string_view prefix = connection.prefix();
        return url.starts_with(prefix) && url.substr(prefix.size()).starts_with('/');
    });
    if (known != user.connections.end()) {
        append_target(fetch.request.target, url.substr(known->prefix().size()));
        use_connection(user, fetch, known);
        return true;
    }
    const std::optional<Url> parsed = Url::parse(url);
    if (!parsed) return false;
    fetch.request.target = parsed->target;
    fetch.request.use_credentials(parsed->credentials);
    connect_to(test, host, user, fetch, parsed->endpoint);
    return true;
}

void send_fetch(Context& context, LoadTest& test, User& user, Fetch& fetch) {
    Host& host = context.host();
    const Request& request = fetch.request;
    if (fetch.exchange == nullptr) fetch.exchange = std::make_shared<Exchange>();
    Exchange& exchange = *fetch.exchange;
    std::string cookies = request.cookie;
    if (!user.cookies.empty())
        user.cookies.append_for(cookies, cookie_endpoint(fetch), request.target, cookie_time(host));
    const std::string_view prefix = fetch.connection.prefix();
    request.write(exchange.request, prefix.substr(prefix.find('/') + 2), cookies);
    exchange.reply_options = {request.method == "HEAD",
                              request.is_discarded && !test.plan().is_debugging,
                              test.plan().most_body_bytes};
    exchange.asks_to_close = request.asks_to_close;
    exchange.is_idempotent = request.is_idempotent();
    exchange.deadline = fetch.step->deadline;
    exchange.waiter = context.process().pid;
    test.show(host, [&] {
        return fmt::format("* {}: {}{}\n{}", fetch.step->name, prefix, request.target,
                           with_line_prefix("> ", exchange.request));
    });
    context.charge(exchange.request.size() / sizeof(Term));
    fetch.connection.send(host, fetch.exchange);
}

bool advance_fetch(Context& context, LoadTest& test, User& user, Fetch& fetch) {
    Exchange& exchange = *fetch.exchange;
    if (!exchange.is_done.load(std::memory_order_acquire)) return false;
    Host& host = context.host();
    const std::optional<Url> next = process_reply(test, host, user, fetch);
    record_exchange(test, host, user, fetch, next.has_value());
    if (!next) {
        fetch.step.reset();
        return true;
    }
    recycle_buffers(exchange);
    fetch.request.redirect(exchange.reply.status, next->endpoint != fetch.connection.endpoint());
    fetch.request.target = next->target;
    connect_to(test, host, user, fetch, next->endpoint);
    send_fetch(context, test, user, fetch);
    return false;
}

Term take_outcome(Context& context, Fetch& fetch) {
    Exchange& exchange = *fetch.exchange;
    const Term outcome =
        outcome_of(context, exchange.reply, exchange.error, fetch.request.is_discarded);
    recycle_buffers(exchange);
    fetch.request.clear();
    return outcome;
}

Result fetch_and_wait(Context& context, LoadTest& test, User& user) {
    send_fetch(context, test, user, user.fetch);
    return context.resume_when_woken(await_reply, {});
}

}  // namespace joist::load
