#include "tools/load/http/url.hpp"

#include <fmt/format.h>
#include <uriparser/Uri.h>

#include <charconv>

#include "tools/text/base64.hpp"

namespace joist::load {
namespace {

constexpr std::uint16_t usual_port(bool is_secure) { return is_secure ? 443 : 80; }

bool is_unreserved(char c) {
    return (in_lower_case(c) >= 'a' && in_lower_case(c) <= 'z') || (c >= '0' && c <= '9') ||
           c == '-' || c == '.' || c == '_' || c == '~';
}

void append_encoded(std::string& out, char c) {
    fmt::format_to(std::back_inserter(out), "%{:02X}", static_cast<unsigned char>(c));
}

std::string_view text_of(const UriTextRangeA& range) {
    return {range.first, static_cast<std::size_t>(range.afterLast - range.first)};
}

struct Uri : UriUriA {
    Uri() : UriUriA{} {}
    Uri(const Uri&) = delete;
    Uri& operator=(const Uri&) = delete;
    ~Uri() { uriFreeUriMembersA(this); }

    // It points into the text.
    bool parse(const std::string& text) {
        return uriParseSingleUriA(this, text.c_str(), nullptr) == URI_SUCCESS;
    }
};

// Takes `user:password@` out of an absolute URL, and gives it decoded. As in a browser, the
// password may hold an `@` that is not encoded.
std::string take_credentials(std::string& url) {
    const std::size_t slashes = url.find("://");
    if (slashes == url.npos) return "";
    const std::size_t start = slashes + 3;
    const std::size_t sign = url.rfind('@', url.find_first_of("/?#", start));
    if (sign == url.npos || sign < start) return "";
    std::string text = url.substr(start, sign - start);
    url.erase(start, sign + 1 - start);
    if (!text.empty() && text.find(':') == text.npos) text += ':';
    return unescaped(text);
}

// The brackets of an IPv6 address are left as they are.
std::string encoded(std::string_view text) {
    const std::size_t slashes = text.find("//");
    const bool has_authority = slashes != text.npos && slashes == text.find_first_of("/?#");
    const std::size_t rest =
        has_authority ? std::min(text.find_first_of("/?#", slashes + 2), text.size()) : 0;
    std::string url(text.substr(0, rest));
    append_target(url, text.substr(rest));
    return url;
}

std::optional<Url> from_uri(const Uri& uri) {
    const std::string scheme = in_lower_case(text_of(uri.scheme));
    Url url{
        {in_lower_case(text_of(uri.hostText)), usual_port(scheme == "https"), scheme == "https"},
        {}};
    const std::string_view port = text_of(uri.portText);
    if ((scheme != "http" && scheme != "https") || url.endpoint.host.empty() ||
        uri.userInfo.first != nullptr ||
        (!port.empty() &&
         std::from_chars(port.begin(), port.end(), url.endpoint.port).ec != std::errc()))
        return std::nullopt;
    for (const UriPathSegmentA* part = uri.pathHead; part != nullptr; part = part->next)
        (url.target += '/') += text_of(part->text);
    if (url.target.empty()) url.target = "/";
    if (uri.query.first != nullptr) (url.target += '?') += text_of(uri.query);
    return url;
}

}  // namespace

std::string Endpoint::authority() const {
    const std::string name = host.find(':') != std::string::npos ? '[' + host + ']' : host;
    return port == usual_port(is_secure) ? name : fmt::format("{}:{}", name, port);
}

std::optional<Url> Url::parse(std::string_view text, const Url* base) {
    std::string own_text = encoded(text);
    if (own_text.find('\0') != std::string::npos) return std::nullopt;
    std::string credentials = base == nullptr ? take_credentials(own_text) : "";
    Uri own;
    if (!own.parse(own_text)) return std::nullopt;
    if (base == nullptr) {
        std::optional<Url> url = from_uri(own);
        if (url) url->credentials = std::move(credentials);
        return url;
    }
    const std::string base_text = base->endpoint.url() + base->target;
    Uri start;
    Uri joined;
    if (!start.parse(base_text) || uriAddBaseUriA(&joined, &own, &start) != URI_SUCCESS)
        return std::nullopt;
    return from_uri(joined);
}

void append_target(std::string& out, std::string_view text) {
    constexpr std::string_view delimiters = "?:@!$&'()*+,;=";
    const auto is_digit = [text](std::size_t at) {
        return at < text.size() && std::isxdigit(static_cast<unsigned char>(text[at])) != 0;
    };
    for (std::size_t at = 0; at < text.size() && text[at] != '#'; ++at) {
        const char c = text[at];
        if (is_unreserved(c) || c == '/' || delimiters.find(c) != std::string_view::npos ||
            (c == '%' && is_digit(at + 1) && is_digit(at + 2))) {
            out += c;
        } else {
            append_encoded(out, c);
        }
    }
}

void append_escaped(std::string& out, std::string_view text) {
    for (const char c : text) is_unreserved(c) ? out.push_back(c) : append_encoded(out, c);
}

std::string unescaped(std::string_view text) {
    std::string plain(text);
    plain.resize(static_cast<std::size_t>(uriUnescapeInPlaceA(plain.data()) - plain.data()));
    return plain;
}

std::string basic_authorization(std::string_view credentials) {
    return "Basic " + encode_base64(credentials);
}

}  // namespace joist::load
