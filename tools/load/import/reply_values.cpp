#include "tools/load/import/reply_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "tools/load/html/search.hpp"
#include "tools/load/http/url.hpp"
#include "tools/load/import/document.hpp"
#include "tools/load/import/script_text.hpp"

namespace joist::load {
namespace {

using Source = ReplyValue::Source;

// A token is near the top of its reply, and a long list has nothing new to offer.
constexpr std::size_t most_values_of_reply = 2000;

// NOLINTNEXTLINE(misc-no-recursion): a Document has a limited depth
void add_json_values(std::vector<ReplyValue>& values, const Document& json, const std::string& name,
                     const Document::json_pointer& pointer) {
    if (json.is_string() || json.is_number_integer()) {
        values.push_back(
            {Source::json, name, as_plain_text(json),
             fmt::format("http:json(Reply, {})", quote_for_script(pointer.to_string())),
             json.is_number()});
    }
    if (!json.is_structured()) return;
    for (const bool takes_structures : {false, true}) {
        for (const auto& part : json.items()) {
            if (values.size() >= most_values_of_reply) return;
            if (part.value().is_structured() != takes_structures) continue;
            add_json_values(values, part.value(), json.is_object() ? part.key() : name,
                            pointer / part.key());
        }
    }
}

void add_element_values(std::vector<ReplyValue>& values, std::string_view page, Source source) {
    const bool is_meta = source == Source::meta;
    const char* attribute = is_meta ? "content" : "value";
    const std::optional<Selector> selector =
        Selector::parse(is_meta ? "meta[name][content]" : "input[type=hidden i][name][value]");
    const std::optional<HtmlValues> names = search_tree(page, {*selector, "name", true});
    const std::optional<HtmlValues> contents = search_tree(page, {*selector, attribute, true});
    if (!names || !contents || names->size() != contents->size()) return;
    // A selector finds the first of a name, and this one has no escapes.
    std::set<std::string> seen;
    for (std::size_t i = 0; i < names->size(); ++i) {
        const std::string& name = (*names)[i];
        const auto is_awkward = [](unsigned char c) { return c < ' ' || c == '\'' || c == '\\'; };
        if (std::ranges::any_of(name, is_awkward) || !seen.insert(name).second) continue;
        const std::string one = fmt::format("{}[name='{}']", is_meta ? "meta" : "input", name);
        values.push_back(
            {source, name, (*contents)[i],
             fmt::format("http:select(Reply, {}, {})", quote_for_script(one), attribute)});
    }
}

// Whether the landmark from `start` to `end` has a part of another token, which may be a secret
// and would differ in the live reply. A token has a digit, or is longer than any word.
bool starts_in_token(std::string_view body, std::size_t start, std::size_t end) {
    constexpr std::size_t longest_word = 24;
    const auto is_of_word = [](unsigned char c) { return std::isalnum(c) != 0; };
    std::size_t word = start;
    while (word != 0 && start - word <= longest_word && is_of_word(body[word]) &&
           is_of_word(body[word - 1]))
        --word;
    return start - word > longest_word ||
           body.substr(word, end - word).find_first_of("0123456789") != std::string_view::npos;
}

}  // namespace

// Where a value is in two places, the later in this list is the better source.
std::vector<ReplyValue> values_in(const RecordedReply& reply) {
    std::vector<ReplyValue> values;
    for (const auto& [name, text] : reply.headers) {
        const std::string lower = in_lower_case(name);
        if (lower == "set-cookie") {
            const std::string pair = split_at(split_at(text, "\n").front(), ";").front();
            const std::string cookie = without_outer_spaces(pair.substr(0, pair.find('=')));
            values.push_back({Source::cookie, cookie, pair.substr(pair.find('=') + 1),
                              fmt::format("http:cookie({})", quote_for_script(cookie))});
        } else if (lower == "etag" || lower == "location" || lower.starts_with("x-") ||
                   is_secret_field(lower)) {
            values.push_back({Source::header, name, text,
                              fmt::format("http:header(Reply, {})", quote_for_script(lower))});
        }
    }
    std::vector<ReplyValue> of_body;
    if (const std::optional<Document> json = try_json_document(reply.body)) {
        add_json_values(of_body, *json, "value", Document::json_pointer());
    } else if (reply.body.find('<') != std::string::npos) {
        for (const Source source : {Source::hidden_input, Source::meta})
            add_element_values(of_body, reply.body, source);
    }
    values.insert(values.end(), of_body.rbegin(), of_body.rend());
    return values;
}

std::optional<ReplyValue> find_in_text(const RecordedReply& reply, const std::string& name,
                                       const std::string& value) {
    // Enough to read as a landmark, and too little to take in much of another token.
    constexpr std::size_t shortest_landmark = 8;
    constexpr std::size_t longest_landmark = 40;
    const std::string_view body = reply.body;
    const std::size_t at = body.find(value);
    if (at == std::string_view::npos || at + value.size() == body.size()) return std::nullopt;
    const std::string_view after = body.substr(at + value.size(), 1);
    if (std::isalnum(static_cast<unsigned char>(after[0])) != 0 ||
        value.find(after) != std::string::npos)
        return std::nullopt;
    for (std::size_t size = std::min(at, shortest_landmark);
         size != 0 && size <= std::min(at, longest_landmark); ++size) {
        const std::string_view before = body.substr(at - size, size);
        if (body.find(before) != at - size) continue;
        if (starts_in_token(body, at - size, at)) break;
        return ReplyValue{Source::text, name, value,
                          fmt::format("text_between(Reply, {}, {})", quote_for_script(before),
                                      quote_for_script(after))};
    }
    return std::nullopt;
}

}  // namespace joist::load
