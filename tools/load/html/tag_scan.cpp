// The quick search, which splits a page into tags by HTML's rules for tokens and builds no tree.
//
// An `input` or a `meta` has no content, is never implied or copied, and is almost never dropped,
// so its tag alone tells whether it matches. The scan gives up wherever the tree could differ from
// the tags: where the parser would drop or move such an element, or would split the text
// differently.
#include <algorithm>
#include <array>
#include <utility>

#include "tools/load/html/search.hpp"
#include "tools/text/ascii.hpp"

namespace joist::load {
namespace {

enum class TagKind : std::uint8_t {
    ordinary,
    raw_text,  // what follows is text up to its end tag
    script,    // the same, unless it holds the start of a comment
    select,    // it may hold only options
    option,
    svg,         // its elements are not HTML's
    leaves_svg,  // its content is HTML again
    table,       // what is out of place in it moves in front of it
    unusual,
};

TagKind kind_of_tag(std::string_view name) {
    using enum TagKind;
    static constexpr auto kinds = std::to_array<std::pair<std::string_view, TagKind>>(
        {{"script", script},     {"style", raw_text},
         {"title", raw_text},    {"textarea", raw_text},
         {"xmp", raw_text},      {"iframe", raw_text},
         {"noembed", raw_text},  {"noframes", raw_text},
         {"select", select},     {"option", option},
         {"optgroup", option},   {"svg", svg},
         {"desc", leaves_svg},   {"foreignobject", leaves_svg},
         {"table", table},       {"math", unusual},
         {"template", unusual},  {"frameset", unusual},
         {"plaintext", unusual}, {"isindex", unusual}});
    for (const auto& [known, kind] : kinds) {
        if (known.size() == name.size() && equals_in_any_case(known, name)) return kind;
    }
    return ordinary;
}

bool is_ascii_letter(char c) { return in_lower_case(c) >= 'a' && in_lower_case(c) <= 'z'; }
bool ends_tag_name(char c) { return is_html_space(c) || c == '/' || c == '>'; }

// Whether the parser would leave the text as it is.
bool is_plain_html(std::string_view text) {
    return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '&'; });
}

// Each function that gives a bool gives false if the tree is needed.
class TagScanner {
public:
    TagScanner(std::string_view html, const HtmlQuery& query)
        : rest_(html), query_(query), wanted_(query.selector.compounds.front()) {}

    std::optional<HtmlValues> run() {
        while (skip_past("<") && !rest_.empty()) {
            if (!read_markup()) return std::nullopt;
        }
        if (values_.size() > 1 && has_table_) return std::nullopt;
        if (!query_.wants_all && !values_.empty()) values_.resize(1);
        return std::move(values_);
    }

private:
    static constexpr std::size_t most_attributes = 32;

    bool skip_past(std::string_view mark) {
        const std::size_t at = rest_.find(mark);
        rest_.remove_prefix(at != rest_.npos ? at + mark.size() : rest_.size());
        return at != std::string_view::npos;
    }

    bool accept(char c) {
        if (!rest_.starts_with(c)) return false;
        rest_.remove_prefix(1);
        return true;
    }

    std::string_view take_until(auto ends, std::size_t size = 0) {
        while (size < rest_.size() && !ends(rest_[size])) ++size;
        const std::string_view taken = rest_.substr(0, size);
        rest_.remove_prefix(size);
        return taken;
    }

    void skip_spaces() {
        take_until([](char c) { return !is_html_space(c); });
    }

    // It is just after a `<`.
    bool read_markup() {
        if (is_ascii_letter(rest_.front())) return read_start_tag();
        if (rest_.starts_with("!--")) return skip_comment();
        if (rest_.starts_with("![")) return false;
        if (rest_.size() > 1 && rest_[0] == '/' && is_ascii_letter(rest_[1])) return read_end_tag();
        if (accept('!') || accept('?') || accept('/')) skip_past(">");
        return true;
    }

    bool skip_comment() {
        rest_.remove_prefix(3);
        if (rest_.starts_with('>') || rest_.starts_with("->")) return skip_past(">");
        while (skip_past("--")) {
            take_until([](char c) { return c != '-'; });
            if (rest_.starts_with('>') || rest_.starts_with("!>")) return skip_past(">");
        }
        return true;
    }

    // Reads up to the end of the tag.
    bool read_attributes(bool keeps_them) {
        count_ = 0;
        while (true) {
            take_until([](char c) { return !is_html_space(c) && c != '/'; });
            if (rest_.empty()) return false;
            if (accept('>')) return true;
            HtmlAttribute attribute{
                take_until([](char c) { return ends_tag_name(c) || c == '='; }, 1), {}};
            skip_spaces();
            if (accept('=')) attribute.value = read_value();
            if (!keeps_them) continue;
            if (count_ == most_attributes || !is_plain_html(attribute.name) ||
                element().attribute(attribute.name) != nullptr)
                return false;
            attributes_[count_++] = attribute;
        }
    }

    std::string_view read_value() {
        skip_spaces();
        if (!rest_.starts_with('"') && !rest_.starts_with('\''))
            return take_until([](char c) { return is_html_space(c) || c == '>'; });
        const std::string_view value = rest_.substr(1, rest_.find(rest_.front(), 1) - 1);
        rest_.remove_prefix(std::min(value.size() + 2, rest_.size()));
        return value;
    }

    HtmlElement element() const { return {wanted_.name, {attributes_.data(), count_}}; }

    bool read_end_tag() {
        accept('/');
        const std::string_view name = take_until(ends_tag_name);
        if (is_in_select_ && kind_of_tag(name) == TagKind::select) is_in_select_ = false;
        if (is_in_svg_ && kind_of_tag(name) == TagKind::svg) is_in_svg_ = false;
        return read_attributes(false);
    }

    bool read_start_tag() {
        const std::string_view name = take_until(ends_tag_name);
        const bool is_wanted = equals_in_any_case(name, wanted_.name);
        const TagKind kind = kind_of_tag(name);
        if (!read_attributes(is_wanted) || (is_in_select_ && kind != TagKind::option)) return false;
        if (is_wanted) return !is_in_svg_ && take_if_matching();
        switch (kind) {
        case TagKind::raw_text: return skip_raw_text(name, is_in_svg_ ? "<" : "");
        case TagKind::script: return skip_raw_text(name, is_in_svg_ ? "<" : "<!--");
        case TagKind::select: is_in_select_ = true; return !is_in_svg_;
        case TagKind::svg: return !std::exchange(is_in_svg_, true);
        case TagKind::leaves_svg: return !is_in_svg_;
        case TagKind::table: has_table_ = true; return true;
        case TagKind::unusual: return false;
        case TagKind::option:
        case TagKind::ordinary: break;
        }
        return true;
    }

    // It stops before the end tag. The text must not hold `unwanted`, unless that is empty.
    bool skip_raw_text(std::string_view name, std::string_view unwanted) {
        const std::string_view start = rest_;
        while (skip_past("</")) {
            if (rest_.size() <= name.size() || !ends_tag_name(rest_[name.size()]) ||
                !equals_in_any_case(rest_.substr(0, name.size()), name))
                continue;
            const std::string_view text = start.substr(0, start.size() - rest_.size() - 2);
            rest_ = start.substr(text.size());
            return unwanted.empty() || text.find(unwanted) == std::string_view::npos;
        }
        return false;
    }

    bool take_if_matching() {
        const HtmlElement candidate = element();
        for (const CompoundSelector::AttributeTest& test : wanted_.attributes) {
            const HtmlAttribute* tested = candidate.attribute(test.name);
            if (tested != nullptr && !is_plain_html(tested->value)) return false;
        }
        const HtmlAttribute* found = candidate.attribute(*query_.attribute);
        if (found == nullptr || !wanted_.matches(candidate)) return true;
        values_.emplace_back(found->value);
        return is_plain_html(found->value);
    }

    std::string_view rest_;
    const HtmlQuery& query_;
    const CompoundSelector& wanted_;
    std::array<HtmlAttribute, most_attributes> attributes_{};  // of the latest tag, if it is wanted
    std::size_t count_ = 0;
    HtmlValues values_;
    bool is_in_select_ = false;
    bool is_in_svg_ = false;
    bool has_table_ = false;
};

}  // namespace

std::optional<HtmlValues> search_tags(std::string_view html, const HtmlQuery& query) {
    const CompoundSelector& first = query.selector.compounds.front();
    if (html.size() > most_html_bytes || !query.attribute || query.selector.compounds.size() != 1 ||
        !first.places.empty() || !first.excluded.empty() ||
        (!equals_in_any_case(first.name, "input") && !equals_in_any_case(first.name, "meta")))
        return std::nullopt;
    return TagScanner(html, query).run();
}

}  // namespace joist::load
