#include "tools/load/import/journey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>

#include "tools/load/http/secrets.hpp"
#include "tools/load/http/url.hpp"
#include "tools/text/ascii.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {

std::optional<std::string> find_header(const NamedTexts& headers, std::string_view lower_name) {
    for (const auto& [name, value] : headers) {
        if (in_lower_case(name) == lower_name) return value;
    }
    return std::nullopt;
}

std::optional<std::string> JourneyRequest::header(std::string_view name) const {
    return find_header(headers, name);
}

std::string Journey::placeholder_for(const std::string& name, std::optional<std::string> usual) {
    for (const auto& [placeholder, parameter] : parameters) {
        if (parameter.name == name && parameter.usual == usual) return placeholder;
    }
    std::string placeholder = fmt::format("joist-parameter-{}-", parameters.size());
    parameters[placeholder] = {name, std::move(usual)};
    return placeholder;
}

bool set_url(JourneyRequest& request, std::string_view url) {
    const std::optional<Url> parsed = Url::parse(url);
    if (!parsed) return false;
    request.origin = parsed->endpoint.url();
    request.target = parsed->target;
    if (const std::size_t colon = parsed->credentials.find(':'); colon != std::string::npos) {
        request.user_and_password = {parsed->credentials.substr(0, colon),
                                     parsed->credentials.substr(colon + 1)};
    }
    return true;
}

std::string percent_decoded(std::string text, bool has_plus_for_space) {
    if (has_plus_for_space) std::ranges::replace(text, '+', ' ');
    return unescaped(text);
}

std::optional<NamedTexts> read_form(std::string_view text) {
    if (text.find('\0') != std::string_view::npos) return std::nullopt;
    NamedTexts fields;
    for (const std::string& field : split_at(text, "&")) {
        const std::size_t sign = field.find('=');
        if (sign == std::string::npos) return std::nullopt;
        fields.push_back({percent_decoded(field.substr(0, sign), true),
                          percent_decoded(field.substr(sign + 1), true)});
        if (!is_utf8(fields.back().name) || !is_utf8(fields.back().value)) return std::nullopt;
    }
    return fields;
}

std::string encode_form(const NamedTexts& fields) {
    std::string text;
    for (const auto& [name, value] : fields) {
        append_escaped(text += text.empty() ? "" : "&", name);
        append_escaped(text += '=', value);
    }
    return text;
}

std::vector<std::string> split_at(std::string_view text, std::string_view separator) {
    std::vector<std::string> pieces;
    for (std::size_t end = 0; (end = text.find(separator)) != std::string_view::npos;
         text.remove_prefix(end + separator.size()))
        pieces.emplace_back(text.substr(0, end));
    pieces.emplace_back(text);
    return pieces;
}

std::string without_outer_spaces(std::string_view text) {
    return std::string(trimmed(text, " \t\r\n"));
}

bool is_secret_field(std::string_view name) {
    std::string lower = in_lower_case(name);
    if (lower.find("authori") != std::string::npos) return true;
    for (const char* word : {"author", "passenger", "compass", "bypass"})
        boost::algorithm::erase_all(lower, word);
    return names_secret(lower);
}

}  // namespace joist::load
