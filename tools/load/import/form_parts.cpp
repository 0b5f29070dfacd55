#include "tools/load/import/form_parts.hpp"

#include <algorithm>

#include "tools/load/http/url.hpp"
#include "vm/term/characters.hpp"

namespace joist::load {
namespace {

// A parameter of a header, such as the `name` of `form-data; name="photo"`.
std::optional<std::string> header_parameter(std::string_view value, const std::string& name) {
    const std::string lower = in_lower_case(value);
    const std::size_t at = std::min(lower.find("; " + name + '='), lower.find(';' + name + '='));
    if (at == std::string::npos) return std::nullopt;
    value.remove_prefix(lower.find('=', at) + 1);
    if (value.starts_with('"')) return std::string(value.substr(1, value.find('"', 1) - 1));
    return std::string(value.substr(0, value.find(';')));
}

}  // namespace

std::vector<FormPart> read_form_parts(std::string_view type, std::string_view body) {
    const std::string boundary = header_parameter(type, "boundary").value_or("");
    const std::vector<std::string> pieces =
        split_at("\r\n" + std::string(body), "\r\n--" + boundary);
    if (boundary.empty() || !pieces.back().starts_with("--")) return {};
    std::vector<FormPart> parts;
    for (std::size_t i = 1; i + 1 < pieces.size(); ++i) {
        const std::size_t end_of_head = pieces[i].find("\r\n\r\n");
        const std::string head = pieces[i].substr(0, end_of_head);
        if (end_of_head == std::string::npos || !is_utf8(head)) return {};
        NamedTexts headers;
        for (const std::string& line : split_at(head, "\r\n")) {
            const std::size_t colon = line.find(':');
            headers.push_back(
                {line.substr(0, colon), without_outer_spaces(line.substr(colon + 1))});
        }
        const std::string disposition = find_header(headers, "content-disposition").value_or("");
        parts.push_back({header_parameter(disposition, "name").value_or(""),
                         pieces[i].substr(end_of_head + 4),
                         header_parameter(disposition, "filename"),
                         find_header(headers, "content-type").value_or("")});
    }
    return parts;
}

void name_missing_files(std::vector<FormPart>& parts) {
    for (FormPart& part : parts) {
        if (part.filename.value_or("").empty()) continue;
        const bool is_text = part.type.starts_with("text/") || part.type.ends_with("json") ||
                             part.type.ends_with("xml");
        if (is_text && !part.value.empty() && part.value != "(binary)") continue;
        // A recording may not choose a file outside the script's folder, or a hidden one.
        const std::string name = part.filename->substr(part.filename->find_last_of("/\\") + 1);
        part.file = name.empty() || name.starts_with('.') ? "upload" + name : name;
    }
}

}  // namespace joist::load
