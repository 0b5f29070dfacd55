#include "tools/load/import/named_secrets.hpp"

#include <algorithm>

#include "tools/load/import/journey.hpp"

namespace joist::load {
namespace {

constexpr std::string_view name_characters =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

// The length of a value, up to the quote that closes it. If the opening quote had a backslash
// before it, as in JSON inside JSON, so has the closing one.
std::size_t length_in_quotes(std::string_view rest, char quote, bool is_escaped) {
    if (is_escaped) return std::min(rest.find(std::string{'\\', quote}), rest.size());
    std::size_t at = 0;
    while (at < rest.size() && rest[at] != quote) at += rest[at] == '\\' ? 2 : 1;
    return std::min(at, rest.size());
}

// The value that follows a name which ends at `end`. It is empty if none does.
std::string_view value_after(std::string_view text, std::size_t end, TextKind kind) {
    const std::size_t sign = text.find_first_not_of("\"'\\ ", end);
    if (sign == text.npos || text.substr(sign, 1).find_first_of("=:>") != 0) return {};
    const std::size_t start = text.find_first_not_of("\\ =:>", sign);
    if (start == text.npos) return {};
    const std::string_view rest = text.substr(start);
    if (rest[0] == '"' || rest[0] == '\'')
        return rest.substr(1, length_in_quotes(rest.substr(1), rest[0], text[start - 1] == '\\'));
    // In GraphQL, this is the name of a variable.
    if (text[sign] == ':' && rest[0] == '$') return {};
    if (kind == TextKind::document || (text[sign] == '>' && text[start - 1] != ' '))
        return rest.substr(0, rest.find_first_of("<>&;,{}[]\r\n"));
    if (text.substr(end, start - end) != "=") return {};
    return rest.substr(0, rest.find_first_of("<>&;,{}[]\r\n \"#"));
}

// What stands before a name of XML, and before its prefix if it has one.
std::string_view before_qualified_name(std::string_view text, std::size_t start) {
    text = text.substr(0, start);
    if (!text.ends_with(':')) return text;
    text.remove_suffix(1);
    return text.substr(0, text.find_last_not_of(name_characters) + 1);
}

// The text of an element, given all that follows its start tag.
std::string_view element_text(std::string_view rest) {
    constexpr std::string_view spaces = " \t\r\n";
    constexpr std::string_view raw_start = "<![CDATA[";
    rest.remove_prefix(std::min(rest.find_first_not_of(spaces), rest.size()));
    if (rest.starts_with(raw_start)) {
        rest.remove_prefix(raw_start.size());
        return rest.substr(0, rest.find("]]>"));
    }
    rest = rest.substr(0, rest.find('<'));
    return rest.substr(0, rest.find_last_not_of(spaces) + 1);
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): only once, since a tag holds no other
std::vector<NamedSecret> find_named_secrets(std::string_view text, TextKind kind) {
    std::vector<NamedSecret> secrets;
    for (std::size_t at = 0; (at = text.find_first_of(name_characters, at)) != text.npos;) {
        const std::size_t end = std::min(text.find_first_not_of(name_characters, at), text.size());
        const std::string_view name = text.substr(at, end - at);
        // A closing tag has no value, and what follows a variable of GraphQL is its type.
        const bool has_no_value =
            at != 0 && (text[at - 1] == '/' || (text[at - 1] == '$' && text.substr(end, 1) == ":"));
        const std::string_view before = before_qualified_name(text, at);
        at = end;
        if (has_no_value || before.ends_with("</") || !is_secret_field(name)) continue;
        const std::size_t close = before.ends_with('<') ? text.find_first_of("<>", end) : text.npos;
        const bool is_tag = close != text.npos && text[close] == '>';
        if (is_tag && (text[end] == ':' || text[close - 1] == '/')) continue;
        if (is_tag) {
            for (const NamedSecret& inner : find_named_secrets(text.substr(end, close - end), kind))
                secrets.push_back({inner.name, end + inner.start, end + inner.end});
            at = close;
        }
        const std::string_view value =
            is_tag ? element_text(text.substr(close + 1)) : value_after(text, end, kind);
        if (value.empty()) continue;
        const auto start = static_cast<std::size_t>(value.data() - text.data());
        at = start + value.size();
        secrets.push_back({std::string(name), start, at});
    }
    return secrets;
}

}  // namespace joist::load
