#include "tools/load/http/default_headers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "tools/load/http/secrets.hpp"
#include "tools/text/printable.hpp"

namespace joist::load {

std::pair<std::string_view, std::string_view> parse_header(std::string_view line) {
    const std::size_t colon = line.find(':');
    const std::string_view name = line.substr(0, colon);
    if (colon == std::string_view::npos || !is_token(name))
        throw std::runtime_error(
            fmt::format("`{}` is not 'Name: value'", printable(first_word_of(line))));
    const std::string_view value =
        line.substr(std::min(line.find_first_not_of(" \t", colon + 1), line.size()));
    if (!is_header_value(value))
        throw std::runtime_error(fmt::format("the value of {} has a control character", name));
    if (!is_header_name(name))
        throw std::runtime_error(fmt::format("{} follows from the body; leave it out", name));
    return {name, value};
}

bool DefaultHeaders::set(std::string_view name, std::string_view value) {
    clear(name);
    if (headers_.size() == most_headers) return false;
    headers_.push_back({std::string(name), std::string(value),
                        names_secret(name) || in_lower_case(name) == "host"});
    return true;
}

void DefaultHeaders::clear(std::string_view name) {
    std::erase_if(headers_, [lower = in_lower_case(name)](const Header& header) {
        return in_lower_case(header.name) == lower;
    });
}

void DefaultHeaders::add_to(Request& request, bool is_for_stranger) const {
    for (const Header& header : headers_) {
        if (!is_for_stranger || !header.is_private) request.add_default(header.name, header.value);
    }
}

}  // namespace joist::load
