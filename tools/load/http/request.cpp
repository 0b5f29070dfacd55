#include "tools/load/http/request.hpp"

#include <algorithm>
#include <array>

#include "ports/system/descriptor.hpp"
#include "tools/load/http/json_terms.hpp"
#include "tools/load/http/multipart.hpp"
#include "tools/load/http/secrets.hpp"
#include "tools/text/ascii.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_redirects = 100;

// Of a map, or of a list of pairs, in which a name can come twice.
void each_pair(Term pairs, auto visit) {
    if (pairs.is(Box::flat_map)) {
        for (std::size_t i = 0; i < map::size(pairs); ++i)
            visit(map::flat_keys(pairs)[i], map::flat_values(pairs)[i]);
    } else if (pairs.is_map()) {
        for (const auto& [key, value] : map::sorted_entries(pairs)) visit(key, value);
    } else if (!each_of(pairs, [&visit](Term pair) {
                   if (pair.is_tuple(2)) visit(pair[0], pair[1]);
                   return pair.is_tuple(2);
               })) {
        throw ArgumentError{"not_a_map"_atom, pairs};
    }
}

// Elixir's `nil` is no text, as in its own to_string/1.
void append_value(std::string& out, Term value) {
    if (value != "nil"_atom) append_text(out, value);
}

void append_form(std::string& out, const char* before, Term pairs) {
    each_pair(pairs, [&](Term key, Term value) {
        for (const Term part : {key, value}) {
            std::string text;
            append_value(text, part);
            out += before;
            append_escaped(out, text);
            before = "=";
        }
        before = "&";
    });
}

// A part is text, or else options with its `body`, and perhaps a `filename` and a `type`.
void append_part(std::string& body, std::string_view boundary, Term name, Term part) {
    PartHead head;
    append_value(head.name, name);
    if (!part.is_map() && !(part.is_cons() && part.head().is_tuple())) {
        begin_part(body, boundary, head);
        return append_value(body, part);
    }
    Term content = Term::none();
    each_pair(part, [&](Term key, Term value) {
        if (key == "body"_atom) {
            content = value;
        } else if (key == "filename"_atom) {
            append_value(head.filename.emplace(), value);
        } else if (key == "type"_atom) {
            append_value(head.type, value);
            if (!is_header_value(head.type)) throw ArgumentError{"bad_header_value"_atom, value};
        } else {
            throw ArgumentError{"bad_option"_atom, key};
        }
    });
    if (!content.is_value()) throw ArgumentError{"part_without_body"_atom, name};
    // With room for the lines round it, so that a large file is copied only once.
    constexpr std::size_t room_for_lines = 1024;
    if (bits::is_binary(content)) body.reserve(body.size() + byte_count(content) + room_for_lines);
    begin_part(body, boundary, head);
    if (!append_iodata(body, content)) throw ArgumentError{"not_iodata"_atom, content};
}

}  // namespace

void append_text(std::string& out, Term term) {
    if (bits::is_binary(term)) return bits::append_bytes(out, bits::view(term));
    if (term.is_atom()) return static_cast<void>(out += atom_text(term));
    if (term.is_number()) return static_cast<void>(print(out, term));
    const std::optional<std::string> text = native_text(term);
    if (!text) throw ArgumentError{"not_text"_atom, term};
    out += *text;
}

bool is_token(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("-_!#$%&'*+.^`|~").find(static_cast<char>(c)) != std::string::npos;
    });
}

bool is_header_name(std::string_view text) {
    return is_token(text) && !equals_in_any_case(text, "content-length") &&
           !equals_in_any_case(text, "transfer-encoding");
}

bool is_header_value(std::string_view text) {
    return std::ranges::all_of(
        text, [](unsigned char c) { return c == '\t' || (c >= ' ' && c != 0x7f); });
}

void Request::add_header(Term name_term, Term value_term) {
    std::string line;
    append_text(line, name_term);
    const std::size_t name_size = line.size();
    append_value(line += ": ", value_term);
    const std::string_view name = std::string_view(line).substr(0, name_size);
    const std::string_view value = std::string_view(line).substr(name_size + 2);
    if (!is_header_name(name)) throw ArgumentError{"bad_header_name"_atom, name_term};
    if (!is_header_value(value)) throw ArgumentError{"bad_header_value"_atom, value_term};
    add_checked_header(name, value);
}

void Request::add_default(std::string_view name, std::string_view value) {
    if ((equals_in_any_case(name, "content-type") && (!has_body || !body_headers.empty())) ||
        (equals_in_any_case(name, "host") && has_host) ||
        (equals_in_any_case(name, "cookie") && !cookie.empty()) ||
        (equals_in_any_case(name, "authorization") && !url_authorization.empty()))
        return;
    const auto lower = [](char c) { return in_lower_case(c); };
    for (std::string_view rest = headers; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
        if (std::ranges::equal(rest.substr(0, rest.find(':')), name, {}, lower, lower)) return;
    }
    add_checked_header(name, value);
}

void Request::add_checked_header(std::string_view name, std::string_view value) {
    if (equals_in_any_case(name, "cookie"))
        return static_cast<void>(cookie.append(cookie.empty() ? "" : "; ") += value);
    if (equals_in_any_case(name, "host")) {
        has_host = true;
        host = value;
        return;
    }
    has_agent |= equals_in_any_case(name, "user-agent");
    has_authorization |= equals_in_any_case(name, "authorization");
    asks_to_close |= equals_in_any_case(name, "connection") && equals_in_any_case(value, "close");
    (equals_in_any_case(name, "content-type") ? body_headers : headers)
        .append(name)
        .append(": ")
        .append(value) += "\r\n";
}

// The error names only the option, since its value is a secret.
void Request::add_basic_auth(Term credentials) {
    const ArgumentError refusal{"bad_option"_atom, "basic_auth"_atom};
    if (!credentials.is_tuple(2) || std::exchange(has_authorization, true))
        throw ArgumentError(refusal);
    std::string text;
    append_value(text, credentials[0]);
    if (text.find(':') != text.npos) throw ArgumentError(refusal);
    append_value(text += ':', credentials[1]);
    headers.append("Authorization: ").append(basic_authorization(text)) += "\r\n";
}

void Request::use_credentials(std::string_view credentials) {
    if (!credentials.empty()) url_authorization = basic_authorization(credentials);
}

// A status, a range as {First, Last} or as Elixir's, or a list of those; or text as for --expect.
void Request::expect(Term statuses) {
    const auto add = [this](Term part) {
        const auto bound = [part](std::size_t index, Term key) {
            return part.is_tuple(2) ? part[index] : part.is_map() ? map::get(part, key) : part;
        };
        const Term first = bound(0, "first"_atom);
        const Term last = bound(1, "last"_atom);
        return first.is_small() && last.is_small() &&
               expected.add(first.small_value(), last.small_value());
    };
    if (const std::optional<std::string> text = text_of_binary(statuses)) {
        try {
            expected = Statuses::parse(*text);
        } catch (const std::runtime_error&) {
            throw ArgumentError{"bad_option"_atom, "expect"_atom};
        }
    } else if (!(statuses.is_cons() ? each_of(statuses, add) : add(statuses))) {
        throw ArgumentError{"bad_option"_atom, "expect"_atom};
    }
}

void Request::set_body(Term kind, Term value) {
    if (std::exchange(has_body, true)) throw ArgumentError{"second_body"_atom, kind};
    if (kind == "form"_atom) return append_form(body, "", value);
    if (kind == "body"_atom && !append_iodata(body, value))
        throw ArgumentError{"not_iodata"_atom, value};
    const Term culprit = kind == "json"_atom ? append_json(body, value) : Term::none();
    if (culprit.is_value()) throw ArgumentError{"not_json"_atom, culprit};
}

// The script may have given a type of its own, such as multipart/mixed, but not the boundary.
void Request::set_multipart(Term parts) {
    if (in_lower_case(body_headers).find("boundary=") != std::string::npos)
        throw ArgumentError{"bad_header_value"_atom, "boundary"_atom};
    const std::string boundary = new_boundary();
    each_pair(parts, [&](Term name, Term part) { append_part(body, boundary, name, part); });
    end_parts(body, boundary);
    if (body_headers.empty()) body_headers = "Content-Type: multipart/form-data\r\n";
    body_headers.insert(body_headers.size() - 2, "; boundary=" + boundary);
}

void Request::read_options(Term options) {
    const char* type = nullptr;
    Term credentials = Term::none();
    Term parts = Term::none();
    each_pair(options, [&](Term key, Term value) {
        if (key == "headers"_atom) {
            each_pair(value, [this](Term name, Term text) { add_header(name, text); });
        } else if (key == "body"_atom || key == "json"_atom || key == "form"_atom) {
            set_body(key, value);
            if (key == "json"_atom) type = "application/json";
            if (key == "form"_atom) type = "application/x-www-form-urlencoded";
        } else if (key == "multipart"_atom) {
            set_body(key, parts = value);
        } else if (key == "query"_atom) {
            append_form(target, target.find('?') == std::string::npos ? "?" : "&", value);
        } else if (key == "timeout"_atom && value.is_size() && value != Term::small(0) &&
                   std::chrono::milliseconds(value.small_value()) <= longest_duration) {
            timeout = std::chrono::milliseconds(value.small_value());
        } else if (key == "redirects"_atom && value.is_size() &&
                   value.size_value() <= most_redirects) {
            redirects = value.size_value();
        } else if (key == "basic_auth"_atom) {
            credentials = value;
        } else if (key == "expect"_atom) {
            expect(value);
        } else if (key == "discard"_atom && is_boolean(value)) {
            is_discarded = value == "true"_atom;
        } else {
            throw ArgumentError{"bad_option"_atom, key};
        }
    });
    if (credentials.is_value()) add_basic_auth(credentials);
    if (parts.is_value()) set_multipart(parts);
    if (type != nullptr && body_headers.empty())
        body_headers.append("Content-Type: ").append(type) += "\r\n";
}

bool Request::is_idempotent() const {
    constexpr auto methods =
        std::to_array<std::string_view>({"GET", "HEAD", "PUT", "DELETE", "OPTIONS", "TRACE"});
    return std::ranges::find(methods, method) != methods.end();
}

bool Request::survives(int status) const {
    return status == 303 ? method == "HEAD" : status > 303 || method != "POST";
}

void Request::redirect(int status, bool changes_endpoint) {
    if (!survives(status)) {
        method = "GET";
        body.clear();
        body_headers.clear();
        has_body = false;
    }
    if (!changes_endpoint) return;
    const std::string lines = std::exchange(headers, {});
    for (std::string_view rest = lines; !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n') + 1);
        rest.remove_prefix(line.size());
        if (!names_secret(line.substr(0, line.find(':')))) headers += line;
    }
    cookie.clear();
    url_authorization.clear();
    has_host = has_authorization = false;
}

void Request::write(std::string& out, std::string_view authority, std::string_view jar) const {
    out.append(method).append(" ").append(target) += " HTTP/1.1\r\n";
    out.append("Host: ").append(has_host ? host : authority) += "\r\n";
    if (!has_agent) out += "User-Agent: joist\r\n";
    if (!has_authorization && !url_authorization.empty())
        out.append("Authorization: ").append(url_authorization) += "\r\n";
    out.append(headers) += body_headers;
    if (!jar.empty()) out.append("Cookie: ").append(jar) += "\r\n";
    if (has_body || method.starts_with('P'))
        out.append("Content-Length: ").append(std::to_string(body.size())) += "\r\n";
    out.append("\r\n") += body;
}

void Request::clear() {
    for (std::string* buffer : {&method, &target, &headers, &host, &body_headers, &cookie, &body})
        recycle(*buffer);
    recycle(url_authorization);
    timeout.reset();
    redirects.reset();
    expected = {};
    has_body = has_host = has_agent = has_authorization = asks_to_close = is_discarded = false;
}

}  // namespace joist::load
