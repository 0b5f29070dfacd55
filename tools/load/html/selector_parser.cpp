// Reads the text of a CSS selector.
#include <utf8.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <utility>

#include "tools/load/html/selector.hpp"
#include "tools/text/ascii.hpp"

namespace joist::load {
namespace {

using Combinator = CompoundSelector::Combinator;
using AttributeTest = CompoundSelector::AttributeTest;

constexpr std::int64_t highest_place = 1'000'000'000;

bool is_selector_digit(char c) { return c >= '0' && c <= '9'; }

bool is_name_character(char c) {
    return is_selector_digit(c) || (in_lower_case(c) >= 'a' && in_lower_case(c) <= 'z') ||
           c == '-' || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

// HTML has selectors match the values of these attributes in any case.
bool has_caseless_value(std::string_view name) {
    constexpr auto names = std::to_array<std::string_view>(
        {"accept", "charset", "checked", "dir", "disabled", "enctype", "hreflang", "http-equiv",
         "lang", "media", "method", "multiple", "readonly", "rel", "selected", "target", "type"});
    return std::ranges::find(names, name) != names.end();
}

// Each function that gives a bool gives false for text that is not a selector.
class SelectorParser {
public:
    explicit SelectorParser(std::string_view text) : rest_(text) {}

    bool read_list(std::vector<CompoundSelector>& compounds) {
        skip_spaces();
        for (Combinator next = Combinator::none; compounds.size() < Selector::most_compounds;) {
            CompoundSelector& compound = compounds.emplace_back();
            compound.combinator = next;
            if (!read_compound(compound)) return false;
            const bool has_space = skip_spaces();
            compound.is_subject = rest_.empty() || rest_.front() == ',';
            if (rest_.empty()) return true;
            next = accept(",")   ? Combinator::none
                   : accept(">") ? Combinator::child
                   : accept("+") ? Combinator::next_sibling
                   : accept("~") ? Combinator::later_sibling
                                 : Combinator::descendant;
            if (next == Combinator::descendant && !has_space) return false;
            skip_spaces();
        }
        return false;
    }

private:
    bool accept(std::string_view word) {
        if (!equals_in_any_case(rest_.substr(0, word.size()), word)) return false;
        rest_.remove_prefix(word.size());
        return true;
    }

    char take() {
        const char first = rest_.front();
        rest_.remove_prefix(1);
        return first;
    }

    bool skip_spaces() {
        const std::size_t before = rest_.size();
        while (!rest_.empty() && is_html_space(rest_.front())) take();
        return rest_.size() != before;
    }

    // After a backslash comes a code point in hexadecimal, or a character that stands for itself.
    bool read_escape(std::string& out) {
        constexpr std::size_t most_digits = 6;
        if (rest_.empty()) return false;
        std::uint32_t code = 0;
        const char* end =
            std::from_chars(rest_.data(), rest_.data() + std::min(rest_.size(), most_digits), code,
                            16)
                .ptr;
        if (end == rest_.data()) {
            out += take();
            return true;
        }
        if (code == 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return false;
        rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
        if (!rest_.empty() && is_html_space(rest_.front())) take();
        utf8::unchecked::append(code, std::back_inserter(out));
        return true;
    }

    bool read_while(std::string& out, auto belongs) {
        while (!rest_.empty() && (rest_.front() == '\\' || belongs(rest_.front()))) {
            if (const char c = take(); c != '\\') {
                out += c;
            } else if (!read_escape(out)) {
                return false;
            }
        }
        return true;
    }

    bool read_name(std::string& out) { return read_while(out, is_name_character) && !out.empty(); }

    // Unlike CSS, this takes a value such as `user.name` or `/login` without quotes.
    bool read_value(std::string& out) {
        if (rest_.starts_with('"') || rest_.starts_with('\'')) {
            const char quote = take();
            return read_while(out, [quote](char c) { return c != quote; }) && accept({&quote, 1});
        }
        return read_while(out, [](char c) { return c != ']' && !is_html_space(c); }) &&
               !out.empty();
    }

    bool read_attribute_test(AttributeTest& test) {
        using enum AttributeTest::Kind;
        constexpr auto signs =
            std::to_array<std::pair<std::string_view, AttributeTest::Kind>>({{"=", equals},
                                                                             {"~=", word},
                                                                             {"|=", language},
                                                                             {"^=", prefix},
                                                                             {"$=", suffix},
                                                                             {"*=", part}});
        skip_spaces();
        if (!read_name(test.name)) return false;
        test.name = in_lower_case(test.name);
        skip_spaces();
        for (const auto& [sign, kind] : signs) {
            if (test.kind == exists && accept(sign)) test.kind = kind;
        }
        if (test.kind == exists) return accept("]");
        skip_spaces();
        if (!read_value(test.value)) return false;
        skip_spaces();
        test.ignores_case = accept("i") || (!accept("s") && has_caseless_value(test.name));
        if (test.ignores_case) test.value = in_lower_case(test.value);
        skip_spaces();
        return accept("]");
    }

    std::optional<std::int64_t> read_number() {
        if (rest_.empty() || !is_selector_digit(rest_.front())) return std::nullopt;
        std::int64_t number = 0;
        while (!rest_.empty() && is_selector_digit(rest_.front()))
            number = std::min(number * 10 + (take() - '0'), highest_place);
        return number;
    }

    // Gives 0 if there is none.
    std::int64_t read_sign() { return accept("-") ? -1 : accept("+") ? 1 : 0; }

    // Such as `3`, `odd` or `-2n + 5`.
    bool read_formula(CompoundSelector::PlaceTest& test) {
        if (const bool is_odd = accept("odd"); is_odd || accept("even")) {
            test.step = 2;
            test.offset = is_odd ? 1 : 0;
            return true;
        }
        const std::int64_t first_sign = read_sign() < 0 ? -1 : 1;
        const std::optional<std::int64_t> first = read_number();
        if (!accept("n")) {
            test.offset = first_sign * first.value_or(0);
            return first.has_value();
        }
        test.step = first_sign * first.value_or(1);
        skip_spaces();
        const std::int64_t second_sign = read_sign();
        skip_spaces();
        const std::optional<std::int64_t> second = read_number();
        test.offset = second_sign * second.value_or(0);
        return second.has_value() == (second_sign != 0);
    }

    bool read_place_test(std::vector<CompoundSelector::PlaceTest>& places) {
        CompoundSelector::PlaceTest test;
        const bool has_formula = accept("nth-");
        const bool is_only = !has_formula && accept("only-");
        test.is_from_end = !is_only && accept("last-");
        if (!has_formula && !is_only && !test.is_from_end && !accept("first-")) return false;
        test.is_of_type = accept("of-type");
        if (!test.is_of_type && !accept("child")) return false;
        if (has_formula) {
            if (!accept("(")) return false;
            skip_spaces();
            if (!read_formula(test)) return false;
            skip_spaces();
            if (!accept(")")) return false;
        }
        places.push_back(test);
        if (is_only) places.push_back({.is_from_end = true, .is_of_type = test.is_of_type});
        return true;
    }

    bool read_element_name(CompoundSelector& compound) {
        return accept("*") || read_while(compound.name, is_name_character);
    }

    // Stops before a `:not(`.
    bool read_tests(CompoundSelector& compound) {
        while (!equals_in_any_case(rest_.substr(0, 5), ":not(")) {
            bool is_good = true;
            if (const bool is_id = accept("#"); is_id || accept(".")) {
                compound.attributes.push_back(
                    {is_id ? "id" : "class",
                     is_id ? AttributeTest::Kind::equals : AttributeTest::Kind::word});
                is_good = read_name(compound.attributes.back().value);
            } else if (accept("[")) {
                is_good = read_attribute_test(compound.attributes.emplace_back());
            } else if (accept(":")) {
                is_good = read_place_test(compound.places);
            } else {
                break;
            }
            if (!is_good) return false;
        }
        return true;
    }

    bool read_exclusions(std::vector<CompoundSelector>& excluded) {
        do {
            skip_spaces();
            const std::size_t before = rest_.size();
            CompoundSelector& other = excluded.emplace_back();
            if (!read_element_name(other) || !read_tests(other) || rest_.size() == before)
                return false;
            skip_spaces();
        } while (accept(","));
        return accept(")");
    }

    bool read_compound(CompoundSelector& compound) {
        const std::size_t before = rest_.size();
        if (!read_element_name(compound) || !read_tests(compound)) return false;
        while (accept(":not(")) {
            if (!read_exclusions(compound.excluded) || !read_tests(compound)) return false;
        }
        return rest_.size() != before;
    }

    std::string_view rest_;
};

}  // namespace

std::optional<Selector> Selector::parse(std::string_view text) {
    Selector selector;
    if (text.size() > most_bytes || !SelectorParser(text).read_list(selector.compounds))
        return std::nullopt;
    return selector;
}

}  // namespace joist::load
