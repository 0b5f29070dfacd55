// CSS selectors: reading one, and matching its parts against single elements. Any thread may use a
// selector that has been read.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace joist::load {

struct HtmlAttribute {
    std::string_view name;
    std::string_view value;
};

// Where an element stands among the elements of its parent. Both count from 1.
struct SiblingPlace {
    std::int64_t from_start = 1;
    std::int64_t from_end = 1;
};

// All that a selector can ask of one element, apart from its relatives.
struct HtmlElement {
    // Null if it has no such attribute.
    const HtmlAttribute* attribute(std::string_view wanted) const;

    std::string_view name;
    std::span<const HtmlAttribute> attributes;
    SiblingPlace among_all{};
    SiblingPlace among_type{};  // among those with the same name
};

constexpr bool is_html_space(char c) {
    return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f';
}

// The tests that one element must pass, as in `input.wide[name=user]`.
struct CompoundSelector {
    // How the element is related to the one that matched the compound before.
    enum class Combinator : std::uint8_t { none, descendant, child, next_sibling, later_sibling };

    struct AttributeTest {
        enum class Kind : std::uint8_t { exists, equals, word, language, prefix, suffix, part };

        bool holds_for(std::string_view text) const;

        std::string name;
        Kind kind = Kind::exists;
        std::string value{};
        bool ignores_case = false;
    };

    // The element's place must be `step * n + offset`, for some n from 0.
    struct PlaceTest {
        std::int64_t step = 0;
        std::int64_t offset = 1;
        bool is_from_end = false;
        bool is_of_type = false;
    };

    bool matches(const HtmlElement& element) const;

    std::string name;  // empty for any
    std::vector<AttributeTest> attributes;
    std::vector<PlaceTest> places;
    std::vector<CompoundSelector> excluded;  // by :not(), which does not nest
    Combinator combinator = Combinator::none;
    bool is_subject = false;  // it is the last before a comma or the end
};

struct Selector {
    static constexpr std::size_t most_bytes = 4096;
    // A set of compounds is the bits of one word.
    static constexpr std::size_t most_compounds = 64;

    // Empty if the text is no selector, uses what is not implemented, or is past a limit.
    static std::optional<Selector> parse(std::string_view text);

    std::vector<CompoundSelector> compounds;  // from left to right, through any commas
};

}  // namespace joist::load
