// Finds the elements of a page that match a selector. Any thread may use these.
//
// There are two ways, which give the same values. Building the page's tree as a browser does always
// works. A scan of its tags is many times quicker, but serves only the commonest search of a load
// test, which is for a token in an `input` or a `meta`, and only on a page that holds no surprise.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/load/html/selector.hpp"

namespace joist::load {

constexpr std::size_t most_html_bytes = std::size_t{8} << 20;

struct HtmlQuery {
    const Selector& selector;
    // What to take from each element. Without an attribute, it is the text inside the element, with
    // each run of white space as one space, and none at the ends.
    std::optional<std::string_view> attribute;
    bool wants_all = false;  // or else only the first
};

// In the order of the page. An element that lacks the attribute is passed over.
using HtmlValues = std::vector<std::string>;

// Empty if the tree is needed.
std::optional<HtmlValues> search_tags(std::string_view html, const HtmlQuery& query);
// Empty if the page is past a limit of size, time or memory, or if the parser fails on it.
std::optional<HtmlValues> search_tree(std::string_view html, const HtmlQuery& query);

}  // namespace joist::load
