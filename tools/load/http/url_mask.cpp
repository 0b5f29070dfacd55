#include "tools/load/http/url_mask.hpp"

#include <algorithm>

#include "tools/load/http/secrets.hpp"
#include "tools/load/http/url.hpp"

namespace joist::load {
namespace {

constexpr std::string_view masked = "...";

// Words have no digits, and the numbers of things are shorter.
bool looks_like_token(std::string_view part) {
    constexpr std::size_t shortest_token = 20;
    return part.size() >= shortest_token && part.find_first_of("0123456789") != part.npos;
}

// Each part starts with its separator. One in a query that has no name is a value too.
void append_parts(std::string& out, std::string_view text, const char* separators, bool is_query) {
    while (!text.empty()) {
        const std::string_view part = text.substr(0, text.find_first_of(separators, 1));
        text.remove_prefix(part.size());
        const std::size_t sign = part.find('=');
        const std::string_view name = part.substr(1, sign == part.npos ? sign : sign - 1);
        out += part.front();
        out += looks_like_token(name) || (is_query && sign == part.npos) ? masked : name;
        if (sign != part.npos) out.append("=") += masked;
    }
}

}  // namespace

void UrlMask::add_secret(std::string_view text) {
    // Anything shorter would be found all over.
    constexpr std::size_t shortest_secret = 4;
    if (text.size() < shortest_secret) return;
    append_target(secrets_.emplace_back(), text);
    append_escaped(secrets_.emplace_back(), text);
    std::erase_if(secrets_, [](const std::string& one) { return one.size() < shortest_secret; });
}

std::string UrlMask::hide(std::string_view url) const {
    const std::size_t scheme = url.find("://");
    const std::size_t start =
        std::min(url.find_first_of("/?", scheme == url.npos ? 0 : scheme + 3), url.size());
    const std::string_view origin = url.substr(0, start);
    std::string shown =
        origin.find('@') == origin.npos ? std::string(origin) : url_without_secrets(origin);
    std::string target(url.substr(start));
    for (const std::string& secret : secrets_) {
        for (std::size_t at = 1; (at = target.find(secret, at)) != target.npos; at += masked.size())
            target.replace(at, secret.size(), masked);
    }
    const std::size_t query = std::min(target.find('?'), target.size());
    append_parts(shown, std::string_view(target).substr(0, query), "/;", false);
    append_parts(shown, std::string_view(target).substr(query), "&", true);
    return shown;
}

}  // namespace joist::load
