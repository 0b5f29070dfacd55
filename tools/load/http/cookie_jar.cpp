#include "tools/load/http/cookie_jar.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "tools/text/ascii.hpp"

namespace joist::load {
namespace {

// Takes what comes before `end`, without the spaces round it.
std::string_view take_until(std::string_view& text, char end) {
    const std::string_view part = text.substr(0, text.find(end));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    return trimmed(part);
}

bool is_decimal(char c) { return c >= '0' && c <= '9'; }

// Takes the digits at the front, if there are that many.
std::optional<int> take_digits(std::string_view& text, std::size_t fewest, std::size_t most) {
    const auto count =
        static_cast<std::size_t>(std::ranges::find_if_not(text, is_decimal) - text.begin());
    if (count < fewest || count > most) return std::nullopt;
    int number = 0;
    std::from_chars(text.data(), text.data() + count, number);
    text.remove_prefix(count);
    return number;
}

std::optional<std::array<int, 3>> clock_time_in(std::string_view token) {
    std::array<int, 3> parts{};
    for (std::size_t i = 0; i < parts.size(); ++i) {
        if (i != 0 && !token.starts_with(':')) return std::nullopt;
        if (i != 0) token.remove_prefix(1);
        const std::optional<int> part = take_digits(token, 1, 2);
        if (!part) return std::nullopt;
        parts[i] = *part;
    }
    return parts;
}

std::optional<unsigned> month_in(std::string_view token) {
    constexpr std::string_view names = "janfebmaraprmayjunjulaugsepoctnovdec";
    const std::string start = in_lower_case(token.substr(0, 3));
    for (unsigned month = 0; month < 12; ++month) {
        if (names.substr(std::size_t{3} * month, 3) == start) return month + 1;
    }
    return std::nullopt;
}

// By RFC 6265, 5.1.1: the parts may come in any order, and each is known by its form.
std::optional<CookieJar::Time> parse_date(std::string_view text) {
    constexpr std::string_view delimiters = "\t !\"#$%&'()*+,-./;<=>?@[\\]^_`{|}~";
    std::optional<std::array<int, 3>> time;
    std::optional<int> day;
    std::optional<unsigned> month;
    std::optional<int> year;
    while (!text.empty()) {
        std::string_view token = text.substr(0, text.find_first_of(delimiters));
        text.remove_prefix(std::min(token.size() + 1, text.size()));
        if (!time && (time = clock_time_in(token))) continue;
        if (!day && (day = take_digits(token, 1, 2))) continue;
        if (!month && (month = month_in(token))) continue;
        if (!year) year = take_digits(token, 2, 4);
    }
    if (!time || !day || !month || !year) return std::nullopt;
    if (*year < 100) *year += *year < 70 ? 2000 : 1900;
    const auto [hour, minute, second] = *time;
    const auto date = std::chrono::year(*year) / std::chrono::month(*month) / *day;
    if (!date.ok() || *year < 1601 || hour > 23 || minute > 59 || second > 59) return std::nullopt;
    return std::chrono::sys_days(date) + std::chrono::seconds((hour * 60 + minute) * 60 + second);
}

// A number too long to hold is as good as for ever, or as long ago.
std::optional<std::chrono::seconds> parse_lifetime(std::string_view text) {
    const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
    if (digits.empty() || !std::ranges::all_of(digits, is_decimal)) return std::nullopt;
    std::int32_t seconds = INT32_MAX;
    std::from_chars(digits.data(), digits.data() + digits.size(), seconds);
    return std::chrono::seconds(text.starts_with('-') ? 0 : seconds);
}

// An address is in no domain but itself, and a name without a dot, such as `com`, has no members.
bool is_in_domain(std::string_view host, std::string_view domain) {
    if (host == domain) return true;
    const bool is_address =
        host.find(':') != host.npos || host.find_first_not_of("0123456789.") == host.npos;
    return !is_address && domain.find('.') != domain.npos && host.ends_with(domain) &&
           host[host.size() - domain.size() - 1] == '.';
}

bool is_under(std::string_view path, std::string_view folder) {
    return path.starts_with(folder) &&
           (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

}  // namespace

Endpoint CookieJar::named_by(Endpoint endpoint, std::string_view host_header) {
    const std::string_view name = take_until(host_header, ',');
    endpoint.host = in_lower_case(name.starts_with('[') ? name.substr(1, name.find(']') - 1)
                                                        : name.substr(0, name.find(':')));
    return endpoint;
}

// Of two attributes of one name, the last that can be read counts.
void CookieJar::read_attributes(std::string_view text, Cookie& cookie, Time now) {
    const std::string usual_path = cookie.path;
    std::optional<std::chrono::seconds> lifetime;
    while (!text.empty()) {
        std::string_view rest = take_until(text, ';');
        const std::string name = in_lower_case(take_until(rest, '='));
        const std::string_view value = take_until(rest, ';');
        if (name == "secure") cookie.is_secure = true;
        if (name == "path") cookie.path = value.starts_with('/') ? value : usual_path;
        if (name == "expires") cookie.expiry = parse_date(value).value_or(cookie.expiry);
        if (name == "domain" && !value.empty() && value != ".") {
            cookie.domain = in_lower_case(value.substr(value.starts_with('.') ? 1 : 0));
            cookie.is_host_only = false;
        }
        if (name == "max-age" && parse_lifetime(value)) lifetime = parse_lifetime(value);
    }
    if (lifetime) cookie.expiry = now + *lifetime;
}

void CookieJar::take(std::string_view set_cookie, const Endpoint& endpoint, std::string_view target,
                     Time now) {
    std::string_view pair = take_until(set_cookie, ';');
    if (pair.size() + set_cookie.size() > most_cookie_bytes || pair.find('=') == pair.npos) return;
    const std::string_view path = path_of(target);
    Cookie cookie{std::string(take_until(pair, '=')), std::string(take_until(pair, ';')),
                  endpoint.host,
                  std::string(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)))};
    read_attributes(set_cookie, cookie, now);
    if (cookie.name.empty() || !is_in_domain(endpoint.host, cookie.domain)) return;
    keep(std::move(cookie), now);
}

void CookieJar::set(std::string_view name, std::string_view value, const Endpoint& endpoint,
                    std::string_view target) {
    keep({std::string(name), std::string(value), endpoint.host, std::string(path_of(target))},
         Time::min());
}

void CookieJar::clear(std::string_view name) {
    std::erase_if(cookies_, [name](const Cookie& cookie) { return cookie.name == name; });
}

// One that replaces another takes its place in the order.
void CookieJar::keep(Cookie cookie, Time now) {
    const auto old = std::ranges::find_if(cookies_, [&](const Cookie& other) {
        return other.name == cookie.name && other.domain == cookie.domain &&
               other.path == cookie.path;
    });
    (old != cookies_.end() ? *old : cookies_.emplace_back()) = std::move(cookie);
    std::erase_if(cookies_, [now](const Cookie& any) { return any.expiry <= now; });
    if (cookies_.size() > most_cookies) cookies_.erase(cookies_.begin());
}

void CookieJar::append_for(std::string& out, const Endpoint& endpoint, std::string_view target,
                           Time now) const {
    std::vector<const Cookie*> sent;
    for (const Cookie& cookie : cookies_) {
        if ((cookie.is_host_only ? endpoint.host == cookie.domain
                                 : is_in_domain(endpoint.host, cookie.domain)) &&
            is_under(path_of(target), cookie.path) && now < cookie.expiry &&
            (endpoint.is_secure || !cookie.is_secure))
            sent.push_back(&cookie);
    }
    std::ranges::sort(sent, {}, [](const Cookie* c) { return std::pair(~c->path.size(), c); });
    for (const Cookie* cookie : sent)
        out.append(out.empty() ? "" : "; ").append(cookie->name).append("=").append(cookie->value);
}

const std::string* CookieJar::find(std::string_view name, Time now) const {
    const auto found = std::find_if(cookies_.rbegin(), cookies_.rend(), [&](const Cookie& cookie) {
        return cookie.name == name && now < cookie.expiry;
    });
    return found != cookies_.rend() ? &found->value : nullptr;
}

}  // namespace joist::load
