#include "tools/load/http/secrets.hpp"

#include <algorithm>
#include <array>

#include <utility>
#include "tools/load/http/url.hpp"
#include "vm/term/atom.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/map.hpp"
#include "vm/term/print.hpp"

namespace joist::load {
namespace {

constexpr std::string_view hidden = "...";

bool has_any_word(std::string_view text, std::initializer_list<std::string_view> words) {
    const std::string lower = in_lower_case(text);
    return std::ranges::any_of(words, [&](auto word) { return lower.find(word) != lower.npos; });
}

// Narrower than names_secret(), since it fails a request where that only hides a value.
bool names_password(std::string_view name) {
    const std::string lower = in_lower_case(name);
    return has_any_word(name,
                        {"passw", "passphrase", "passcode", "pwd", "secret", "token", "credential",
                         "apikey", "api_key", "api-key", "[pass]", "%5bpass%5d"}) ||
           lower == "pass" || lower.ends_with("_pass");
}

class ShapePrinter {
public:
    explicit ShapePrinter(std::size_t limit) : limit_(limit) {}

    std::string text() const { return is_full() ? out_ + std::string(hidden) : out_; }

    // NOLINTNEXTLINE(misc-no-recursion): each level writes a byte, so the limit bounds the depth
    void add(Term term) {
        // Enough for a status, an index or an arity, and too little for a PIN.
        constexpr std::int64_t highest_shown = 999;
        if (is_full()) return;
        if (term.is_tuple()) return add_tuple(term);
        if (term.is_map()) return add_map(term);
        if (term.is_cons()) return add_list(term);
        if (term.is_bitstring()) {
            out_ += bits::view(term).size == 0 ? "<<>>" : "<<...>>";
        } else if (term.is_atom()
                       ? atom_text(term).find_first_of(" \t\r\n") != std::string::npos
                       : term.is_number() &&
                             (!term.is_small() || std::abs(term.small_value()) > highest_shown)) {
            out_ += hidden;
        } else {
            print(out_, term);
        }
    }

private:
    bool is_full() const { return out_.size() > limit_; }

    // NOLINTNEXTLINE(misc-no-recursion)
    void add_value(Term key, Term value) {
        const std::optional<std::string> name = key.is_atom()   ? std::string(atom_text(key))
                                                : key.is_list() ? text_of_characters(key)
                                                                : text_of_binary(key);
        // These two are the reasons of errors, and what follows them is the name that was sought.
        const bool is_reason = key == "badkey"_atom || key == "no_such_param"_atom;
        if (name && !is_reason && (*name == "headers" || names_secret(*name))) {
            out_ += hidden;
        } else {
            add(value);
        }
    }

    // NOLINTNEXTLINE(misc-no-recursion)
    void add_tuple(Term tuple) {
        out_ += '{';
        for (std::size_t i = 0; i < tuple.arity() && !is_full(); ++i) {
            if (i != 0) out_ += ',';
            i == 1 ? add_value(tuple[0], tuple[1]) : add(tuple[i]);
        }
        if (!is_full()) out_ += '}';
    }

    // NOLINTNEXTLINE(misc-no-recursion)
    void add_map(Term whole) {
        out_ += "#{";
        const char* comma = "";
        for (const auto& [key, value] : map::entries(whole)) {
            if (is_full()) return;
            out_ += std::exchange(comma, ",");
            add(key);
            out_ += " => ";
            add_value(key, value);
        }
        if (!is_full()) out_ += '}';
    }

    // An integer in a list may be a character.
    // NOLINTNEXTLINE(misc-no-recursion)
    void add_list(Term list) {
        for (char before = '['; list.is_cons() && !is_full(); list = list.tail()) {
            out_ += std::exchange(before, ',');
            if (list.head().is_integer()) return static_cast<void>(out_.append(hidden) += ']');
            add(list.head());
        }
        if (is_full()) return;
        if (!list.is_nil()) {
            out_ += '|';
            add(list);
        }
        out_ += ']';
    }

    const std::size_t limit_;
    std::string out_;
};

}  // namespace

bool names_secret(std::string_view name) {
    const std::string lower = in_lower_case(name);
    return has_any_word(name, {"auth", "cookie", "credential", "csrf", "jwt", "pass", "pwd",
                               "secret", "session", "signature", "token", "xsrf"}) ||
           lower.ends_with("key") || lower == "sig" || lower == "sid" || lower == "pin";
}

bool holds_password(std::string_view body) {
    constexpr std::size_t longest_name = 64;
    constexpr std::string_view multipart_name = "name=\"";
    for (std::size_t at = 0; (at = body.find_first_of("=:", at + 1)) != body.npos;) {
        std::string_view name = body.substr(0, at).substr(at - std::min(at, longest_name));
        if (body[at] == ':') {
            // A key of JSON.
            name = name.substr(0, name.find_last_not_of(" \t\r\n") + 1);
            if (!name.ends_with('"')) continue;
            name.remove_suffix(1);
        } else if (body.substr(0, at + 2).ends_with(multipart_name)) {
            name = body.substr(at + 2, longest_name);
            name = name.substr(0, name.find('"'));
        }
        if (names_password(name.substr(name.find_last_of("&\"") + 1))) return true;
    }
    return false;
}

std::string url_without_secrets(std::string_view url) {
    std::string shown;
    if (const std::size_t slashes = url.find("://"); slashes != url.npos) {
        const std::size_t sign = url.substr(0, url.find_first_of("/?#", slashes + 3)).rfind('@');
        if (sign != url.npos && sign > slashes) {
            shown.append(url.substr(0, slashes + 3)) += hidden;
            url.remove_prefix(sign);
        }
    }
    for (bool is_parameter = false; !url.empty(); is_parameter = true) {
        const std::string_view part = url.substr(0, url.find_first_of("?&;#", 1));
        url.remove_prefix(part.size());
        const std::size_t sign = part.find('=');
        if (is_parameter && sign != part.npos && names_secret(part.substr(1, sign - 1))) {
            shown.append(part.substr(0, sign + 1)) += hidden;
        } else {
            shown += part;
        }
    }
    return shown;
}

std::string first_word_of(std::string_view text) {
    const std::size_t end = text.find_first_of(" \t:;,=");
    if (end == text.npos) return std::string(text);
    return std::string(text.substr(0, end + 1)).append(hidden);
}

std::string printed_without_secrets(std::string_view printed) {
    if (!names_secret(printed)) return std::string(printed);
    std::string shown;
    bool is_quoted = false;
    for (std::size_t at = 0; at < printed.size(); ++at) {
        if (printed[at] == '"') is_quoted = !is_quoted;
        if (printed[at] == '"' || !is_quoted) shown += printed[at];
        if (printed[at] == '"' && is_quoted) shown += hidden;
        if (printed[at] == '\\' && is_quoted) ++at;
    }
    return shown;
}

std::string term_without_secrets(Term term, std::size_t limit) {
    ShapePrinter printer(limit);
    printer.add(term);
    return printer.text();
}

}  // namespace joist::load
