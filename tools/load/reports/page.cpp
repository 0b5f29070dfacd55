#include "tools/load/reports/page.hpp"

#include <fmt/format.h>
#include <sha2.h>

#include <array>

#include "tools/text/base64.hpp"
#include "tools/text/escaping.hpp"

namespace joist {

// The build makes these from page.css and page.js.
std::string_view load_page_style();
std::string_view load_page_script();

}  // namespace joist

namespace joist::load {
namespace {

// The page's policy names its one script by this, so a browser would run no other.
std::string digest_of(std::string_view script) {
    SHA2_CTX state;
    SHA256Init(&state);
    SHA256Update(&state, reinterpret_cast<const std::uint8_t*>(script.data()), script.size());
    std::array<std::uint8_t, SHA256_DIGEST_LENGTH> digest{};
    SHA256Final(digest.data(), &state);
    return encode_base64({reinterpret_cast<const char*>(digest.data()), digest.size()});
}

// Reasons have their rules in backquotes.
std::string with_code(std::string_view text) {
    std::string html = markup_text(text);
    for (std::size_t start = 0; (start = html.find('`', start)) != html.npos;) {
        const std::size_t end = html.find('`', start + 1);
        if (end == html.npos) break;
        html.replace(end, 1, "</code>").replace(start, 1, "<code>");
    }
    return html;
}

}  // namespace

std::string whole_page(std::string_view title, std::string_view body_html) {
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'">
<title>{}</title>
<style>
{}</style></head><body>
{}<script>{}</script></body></html>
)",
                       digest_of(load_page_script()), markup_text(title), load_page_style(),
                       body_html, load_page_script());
}

std::string verdict_box(std::string_view word, std::string_view colour,
                        std::span<const std::string> lines) {
    std::string html =
        fmt::format(R"(<div class="verdict {}"><b>{}</b>)", colour, markup_text(word));
    for (const std::string& line : lines) html += fmt::format("<p>{}</p>", with_code(line));
    return html + "</div>\n";
}

std::string html_table(const Table& table, std::size_t text_columns) {
    if (table.empty()) return "";
    std::string html = R"(<div class="scrolls"><table>)";
    for (const Row& row : table) {
        html += "<tr>";
        for (std::size_t i = 0; i < row.size(); ++i) {
            html += fmt::format("<{0}{1}>{2}</{0}>", &row == table.data() ? "th" : "td",
                                i + text_columns >= row.size() ? R"( class="text")" : "",
                                markup_text(row[i]));
        }
        html += "</tr>\n";
    }
    return html + "</table></div>\n";
}

std::string chart_grid(std::string_view charts_html) {
    return charts_html.empty() ? "" : fmt::format("<div class=\"charts\">{}</div>\n", charts_html);
}

std::string page_section(std::string_view heading, std::string_view html) {
    return html.empty() ? "" : fmt::format("<h2>{}</h2>\n{}", markup_text(heading), html);
}

}  // namespace joist::load
