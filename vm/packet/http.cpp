#include "vm/packet/http.hpp"

#include <algorithm>
#include <charconv>
#include <functional>

#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"

namespace joist::packet {
namespace {

constexpr std::array methods{"OPTIONS"_atom, "GET"_atom,    "HEAD"_atom, "POST"_atom,
                             "PUT"_atom,     "DELETE"_atom, "TRACE"_atom};

// A header's number is its place here, from 1.
constexpr std::array fields{"Cache-Control"_atom,
                            "Connection"_atom,
                            "Date"_atom,
                            "Pragma"_atom,
                            "Transfer-Encoding"_atom,
                            "Upgrade"_atom,
                            "Via"_atom,
                            "Accept"_atom,
                            "Accept-Charset"_atom,
                            "Accept-Encoding"_atom,
                            "Accept-Language"_atom,
                            "Authorization"_atom,
                            "From"_atom,
                            "Host"_atom,
                            "If-Modified-Since"_atom,
                            "If-Match"_atom,
                            "If-None-Match"_atom,
                            "If-Range"_atom,
                            "If-Unmodified-Since"_atom,
                            "Max-Forwards"_atom,
                            "Proxy-Authorization"_atom,
                            "Range"_atom,
                            "Referer"_atom,
                            "User-Agent"_atom,
                            "Age"_atom,
                            "Location"_atom,
                            "Proxy-Authenticate"_atom,
                            "Public"_atom,
                            "Retry-After"_atom,
                            "Server"_atom,
                            "Vary"_atom,
                            "Warning"_atom,
                            "Www-Authenticate"_atom,
                            "Allow"_atom,
                            "Content-Base"_atom,
                            "Content-Encoding"_atom,
                            "Content-Language"_atom,
                            "Content-Length"_atom,
                            "Content-Location"_atom,
                            "Content-Md5"_atom,
                            "Content-Range"_atom,
                            "Content-Type"_atom,
                            "Etag"_atom,
                            "Expires"_atom,
                            "Last-Modified"_atom,
                            "Accept-Ranges"_atom,
                            "Set-Cookie"_atom,
                            "Set-Cookie2"_atom,
                            "X-Forwarded-For"_atom,
                            "Cookie"_atom,
                            "Keep-Alive"_atom,
                            "Proxy-Connection"_atom};

// Longer names of headers keep their case.
constexpr std::size_t longest_capitalised_name = 50;

bool is_token_character(char c) {
    return c > ' ' && c < 0x7f &&
           std::string_view("()<>@,;:\\\"/[]?={}").find(c) == std::string_view::npos;
}

bool is_space(char c) { return c == ' ' || c == '\t'; }

// Each method gives none() for a line that is not valid.
class Reader {
public:
    Reader(Arena& arena, bool as_binaries, std::string_view line)
        : arena_(arena), as_binaries_(as_binaries), rest_(line) {
        if (rest_.ends_with('\n')) rest_.remove_suffix(1);
        if (rest_.ends_with('\r')) rest_.remove_suffix(1);
    }

    Term text(std::string_view bytes) {
        return as_binaries_ ? bits::from_bytes(arena_, bytes) : byte_list(arena_, bytes);
    }

    Term first_line() { return rest_.starts_with("HTTP/") ? response() : request(); }

    Term header() {
        if (rest_.empty()) return "http_eoh"_atom;
        const std::string_view name = take_while(is_token_character);
        if (!take(":")) return Term::none();
        take_while(is_space);
        std::string usual(name);
        for (std::size_t i = 0; i < usual.size() && usual.size() <= longest_capitalised_name; ++i) {
            usual[i] = static_cast<char>(i == 0 || usual[i - 1] == '-' ? std::toupper(usual[i])
                                                                       : std::tolower(usual[i]));
        }
        const auto* known = std::ranges::find(fields, usual, atom_text);
        const bool is_known = known != fields.end();
        return arena_.tuple({"http_header"_atom,
                             Term::small(is_known ? known - fields.begin() + 1 : 0),
                             is_known ? *known : text(usual), text(name), text(rest_)});
    }

private:
    std::string_view take_while(auto holds) {
        const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, holds));
        rest_.remove_prefix(taken.size());
        return taken;
    }

    bool take(std::string_view prefix) {
        const bool is_there = rest_.starts_with(prefix);
        if (is_there) rest_.remove_prefix(prefix.size());
        return is_there;
    }

    Term number() {
        const std::string_view digits = take_while([](char c) { return c >= '0' && c <= '9'; });
        int value = 0;
        const bool is_read = std::from_chars(digits.begin(), digits.end(), value).ec == std::errc();
        return is_read ? Term::small(value) : Term::none();
    }

    Term version() {
        const Term major = take("HTTP/") ? number() : Term::none();
        const Term minor = major.is_value() && take(".") ? number() : Term::none();
        return minor.is_value() ? arena_.tuple({major, minor}) : Term::none();
    }

    Term response() {
        const Term protocol = version();
        const Term status =
            protocol.is_value() && !take_while(is_space).empty() ? number() : Term::none();
        if (!status.is_value() || (take_while(is_space).empty() && !rest_.empty()))
            return Term::none();
        return arena_.tuple({"http_response"_atom, protocol, status, text(rest_)});
    }

    Term request() {
        const std::string_view method = take_while(is_token_character);
        if (method.empty() || take_while(is_space).empty()) return Term::none();
        const std::string_view target = take_while(std::not_fn(is_space));
        take_while(is_space);
        const Term protocol =
            rest_.empty() ? arena_.tuple({Term::small(0), Term::small(9)}) : version();
        if (target.empty() || !protocol.is_value()) return Term::none();
        const auto* known = std::ranges::find(methods, method, atom_text);
        return arena_.tuple({"http_request"_atom, known != methods.end() ? *known : text(method),
                             uri(target), protocol});
    }

    Term uri(std::string_view target) {
        if (target == "*") return "*"_atom;
        if (target.starts_with('/')) return arena_.tuple({"abs_path"_atom, text(target)});
        const std::size_t colon = target.find(':');
        if (colon == std::string_view::npos) return text(target);
        const std::string_view scheme = target.substr(0, colon);
        rest_ = target.substr(colon + 1);
        const auto is = [scheme](std::string_view name) {
            return std::ranges::equal(scheme, name, {}, [](char c) { return c | 0x20; });
        };
        if (!(is("http") || is("https")) || !take("//"))
            return arena_.tuple({"scheme"_atom, text(scheme), text(rest_)});

        const std::string_view authority = take_while([](char c) { return c != '/'; });
        const Term path = text(rest_.empty() ? "/" : rest_);
        const std::size_t host_end =
            authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
        rest_ = host_end == std::string_view::npos ? "" : authority.substr(host_end + 1);
        const Term port = number();
        const bool has_port = port.is_value() && port != Term::small(0) && rest_.empty();
        return arena_.tuple({"absoluteURI"_atom, is("http") ? "http"_atom : "https"_atom,
                             text(authority.substr(0, host_end)),
                             has_port ? port : "undefined"_atom, path});
    }

    Arena& arena_;
    bool as_binaries_;
    std::string_view rest_;
};

}  // namespace

Term read_http(Arena& arena, Type type, std::string_view line) {
    Reader reader(arena, type == Type::http_bin || type == Type::httph_bin, line);
    const Term read = type >= Type::httph ? reader.header() : reader.first_line();
    return read.is_value() ? read : arena.tuple({"http_error"_atom, reader.text(line)});
}

}  // namespace joist::packet
