#include "tools/load/http/cookie_jar.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>

namespace joist::load {
namespace {

// Takes what comes before `end`, without the spaces round it.
std::string_view take_until(std::string_view& text, char end) {
    std::string_view part = text.substr(0, text.find(end));
    text.remove_prefix(std::min(part.size() + 1, text.size()));
    part.remove_prefix(std::min(part.find_first_not_of(" \t"), part.size()));
    return part.substr(0, part.find_last_not_of(" \t") + 1);
}

std::optional<CookieJar::Time> parse_date(std::string date) {
    std::ranges::replace(date, '-', ' ');
    const bool has_short_year =
        date.find(':') - date.find(',') <= std::string_view(", 01 Jan 70 00").size();
    std::tm parts{};
    if (strptime(date.c_str(), has_short_year ? "%a, %d %b %y %T" : "%a, %d %b %Y %T", &parts) ==
        nullptr)
        return std::nullopt;
    return CookieJar::Time(std::chrono::seconds(timegm(&parts)));
}

bool is_in_domain(std::string_view host, std::string_view domain) {
    return host.ends_with(domain) &&
           (host.size() == domain.size() || host[host.size() - domain.size() - 1] == '.');
}

bool is_under(std::string_view path, std::string_view folder) {
    return path.starts_with(folder) &&
           (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::string_view path_of(std::string_view target) { return target.substr(0, target.find('?')); }

}  // namespace

void CookieJar::read_attributes(std::string_view text, Cookie& cookie, Time now) {
    std::optional<std::int32_t> lifetime;
    while (!text.empty()) {
        std::string_view rest = take_until(text, ';');
        const std::string name = in_lower_case(take_until(rest, '='));
        const std::string_view value = take_until(rest, ';');
        if (name == "secure") cookie.is_secure = true;
        if (name == "path" && value.starts_with('/')) cookie.path = value;
        if (name == "expires") cookie.expiry = parse_date(std::string(value)).value_or(Time::max());
        if (name == "domain" && !value.empty()) {
            cookie.domain = in_lower_case(value.substr(value.starts_with('.') ? 1 : 0));
            cookie.is_host_only = false;
        }
        std::int32_t seconds = 0;
        if (name == "max-age" &&
            std::from_chars(value.begin(), value.end(), seconds).ec == std::errc())
            lifetime = seconds;
    }
    if (lifetime) cookie.expiry = now + std::chrono::seconds(*lifetime);
}

void CookieJar::take(std::string_view set_cookie, const Site& site, std::string_view target,
                     Time now) {
    std::string_view pair = take_until(set_cookie, ';');
    if (pair.size() + set_cookie.size() > most_cookie_bytes || pair.find('=') == pair.npos) return;
    const std::string_view path = path_of(target);
    Cookie cookie{std::string(take_until(pair, '=')), std::string(take_until(pair, ';')), site.host,
                  std::string(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)))};
    read_attributes(set_cookie, cookie, now);
    if (cookie.name.empty() || !is_in_domain(site.host, cookie.domain)) return;
    std::erase_if(cookies_, [&](const Cookie& old) {
        return old.name == cookie.name && old.domain == cookie.domain && old.path == cookie.path;
    });
    if (cookie.expiry <= now) return;
    if (cookies_.size() == most_cookies) cookies_.erase(cookies_.begin());
    cookies_.push_back(std::move(cookie));
}

void CookieJar::append_for(std::string& out, const Site& site, std::string_view target,
                           Time now) const {
    std::vector<const Cookie*> sent;
    for (const Cookie& cookie : cookies_) {
        if ((cookie.is_host_only ? site.host == cookie.domain
                                 : is_in_domain(site.host, cookie.domain)) &&
            is_under(path_of(target), cookie.path) && now < cookie.expiry &&
            (site.is_secure || !cookie.is_secure))
            sent.push_back(&cookie);
    }
    std::ranges::sort(sent, {}, [](const Cookie* c) { return std::pair(~c->path.size(), c); });
    for (const Cookie* cookie : sent)
        out.append(out.empty() ? "" : "; ").append(cookie->name).append("=").append(cookie->value);
}

const std::string* CookieJar::find(std::string_view name) const {
    const auto found = std::find_if(cookies_.rbegin(), cookies_.rend(),
                                    [name](const Cookie& cookie) { return cookie.name == name; });
    return found != cookies_.rend() ? &found->value : nullptr;
}

}  // namespace joist::load
