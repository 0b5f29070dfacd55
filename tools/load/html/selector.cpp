#include "tools/load/html/selector.hpp"

#include <algorithm>

#include "tools/text/ascii.hpp"

namespace joist::load {
namespace {

bool has_word(std::string_view text, std::string_view word) {
    while (!text.empty()) {
        const auto size =
            static_cast<std::size_t>(std::ranges::find_if(text, is_html_space) - text.begin());
        if (size != 0 && text.substr(0, size) == word) return true;
        text.remove_prefix(std::min(size + 1, text.size()));
    }
    return false;
}

bool is_in_place(const CompoundSelector::PlaceTest& test, const HtmlElement& element) {
    const SiblingPlace& place = test.is_of_type ? element.among_type : element.among_all;
    const std::int64_t past = (test.is_from_end ? place.from_end : place.from_start) - test.offset;
    return test.step == 0 ? past == 0 : past % test.step == 0 && past / test.step >= 0;
}

bool passes_own_tests(const CompoundSelector& compound, const HtmlElement& element) {
    const auto has = [&element](const CompoundSelector::AttributeTest& test) {
        const HtmlAttribute* found = element.attribute(test.name);
        return found != nullptr && test.holds_for(found->value);
    };
    return (compound.name.empty() || equals_in_any_case(compound.name, element.name)) &&
           std::ranges::all_of(compound.attributes, has) &&
           std::ranges::all_of(compound.places,
                               [&element](const auto& test) { return is_in_place(test, element); });
}

}  // namespace

const HtmlAttribute* HtmlElement::attribute(std::string_view wanted) const {
    for (const HtmlAttribute& own : attributes) {
        if (equals_in_any_case(own.name, wanted)) return &own;
    }
    return nullptr;
}

// If it ignores case, `value` is in lower case already.
bool CompoundSelector::AttributeTest::holds_for(std::string_view text) const {
    std::string lower;
    if (ignores_case) text = lower = in_lower_case(text);
    switch (kind) {
    case Kind::equals: return text == value;
    case Kind::word: return has_word(text, value);
    case Kind::language:
        return text.starts_with(value) &&
               (text.size() == value.size() || text[value.size()] == '-');
    case Kind::prefix: return !value.empty() && text.starts_with(value);
    case Kind::suffix: return !value.empty() && text.ends_with(value);
    case Kind::part: return !value.empty() && text.find(value) != std::string_view::npos;
    case Kind::exists: break;
    }
    return true;
}

bool CompoundSelector::matches(const HtmlElement& element) const {
    return passes_own_tests(*this, element) &&
           std::ranges::none_of(excluded, [&element](const CompoundSelector& other) {
               return passes_own_tests(other, element);
           });
}

}  // namespace joist::load
