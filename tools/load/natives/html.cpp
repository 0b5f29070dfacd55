// The functions of `http` that search a page with a CSS selector.
#include <array>

#include "tools/load/html/search.hpp"
#include "tools/load/natives/argument_errors.hpp"
#include "tools/load/natives/natives.hpp"
#include "tools/load/natives/reply_body.hpp"
#include "vm/term/bytes.hpp"
#include "vm/term/list_building.hpp"

namespace joist::load {
namespace {

// About how many steps of work one byte of a page takes when its tree is built.
constexpr std::size_t tree_steps_per_byte = 25;

HtmlValues search_page(Context& context, std::string_view html, const HtmlQuery& query) {
    effort::expect(html.size() / 2);
    context.charge(html.size() / 2);
    if (std::optional<HtmlValues> values = search_tags(html, query)) return std::move(*values);
    effort::expect(html.size() * tree_steps_per_byte);
    context.charge(html.size() * tree_steps_per_byte);
    return search_tree(html, query).value_or(HtmlValues());
}

// What a server sent is not the script's fault, and so raises nothing.
template <bool wants_all>
Result select_in_page(Context& context, Args args) {
    const Term body = body_in(args[0]);
    if (!body.is_value()) return context.badarg();
    std::string text;
    append_text(text, args[1]);
    const std::optional<Selector> selector = Selector::parse(text);
    if (!selector) throw ArgumentError{"bad_selector"_atom, args[1]};
    HtmlQuery query{*selector, std::nullopt, wants_all};
    std::string attribute;
    if (context.native().arity == 3) {
        append_text(attribute, args[2]);
        query.attribute = attribute;
    }
    const HtmlValues values =
        body.is_nil() ? HtmlValues() : search_page(context, Bytes(body).text(), query);
    Arena& heap = context.heap();
    if (!wants_all) return values.empty() ? "undefined"_atom : bits::from_bytes(heap, values[0]);
    ListBuilder list(heap);
    for (const std::string& value : values) list.add(bits::from_bytes(heap, value));
    return list.finish();
}

using enum NativeKind;
constexpr auto html_natives = std::to_array<Native>({
    {"http:select(Html, Selector) -> Text | undefined", pure,
     with_argument_errors<select_in_page<false>>,
     "Returns the text of the first element that matches a [CSS selector](load-scripts.md#html)."},
    {"http:select(Html, Selector, Attribute) -> Value | undefined", pure,
     with_argument_errors<select_in_page<false>>,
     "Returns an attribute of the first element that matches a CSS selector and has it."},
    {"http:select_all(Html, Selector) -> Texts", pure, with_argument_errors<select_in_page<true>>,
     "Lists the text of each element that matches a CSS selector."},
    {"http:select_all(Html, Selector, Attribute) -> Values", pure,
     with_argument_errors<select_in_page<true>>,
     "Lists an attribute of each element that matches a CSS selector and has it."},
});

}  // namespace

NativeGroup html_group() { return {"Load tests", html_natives}; }

}  // namespace joist::load
