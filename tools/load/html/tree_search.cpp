// The search that has gumbo build a page's tree. One walk from the top then matches the selector,
// without backtracking: each element gets the set of compounds that match up to it, from the sets
// of its parent, its ancestors and its elder siblings.
#include <gumbo.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>
#include <map>
#include <memory_resource>
#include <span>

#include "tools/load/html/search.hpp"
#include "tools/text/byte_order_mark.hpp"

namespace joist::load {
namespace {

constexpr std::size_t most_tree_bytes = std::size_t{512} << 20;
constexpr std::size_t most_found_bytes = std::size_t{64} << 20;

// It is thrown through gumbo's frames, which own nothing outside the TreeMemory.
struct TreeRefused {};

std::chrono::nanoseconds thread_cpu_time() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// All that gumbo allocates for one page, which is freed at once. Thousands of unclosed tags make
// its time and memory grow with the square of their number, and its allocations are the only
// moments at which it can be stopped.
class TreeMemory {
public:
    explicit TreeMemory(std::size_t page_bytes)
        : arena_(std::min<std::size_t>(page_bytes * 16 + 4096, std::size_t{512} << 10)),
          time_allowed_(std::chrono::seconds(1 + (page_bytes >> 20))) {}

    static void* allocate(void* memory, std::size_t size) {
        return static_cast<TreeMemory*>(memory)->take(size);
    }
    static void release(void* /*memory*/, void* /*block*/) {}

private:
    void* take(std::size_t size) {
        constexpr std::size_t allocations_between_looks = 4096;
        if ((bytes_ += size) > most_tree_bytes) throw TreeRefused{};
        if (++allocations_ % allocations_between_looks == 0) {
            if (allocations_ == allocations_between_looks) began_ = thread_cpu_time();
            if (thread_cpu_time() - began_ > time_allowed_) throw TreeRefused{};
        }
        return arena_.allocate(std::max<std::size_t>(size, 1), alignof(void*));
    }

    std::pmr::monotonic_buffer_resource arena_;
    std::chrono::nanoseconds time_allowed_;
    std::chrono::nanoseconds began_{};
    std::size_t bytes_ = 0;
    std::size_t allocations_ = 0;
};

template <class Item>
std::span<Item* const> items_of(const GumboVector& vector) {
    return {reinterpret_cast<Item* const*>(vector.data), vector.length};
}

bool is_element(const GumboNode* node) {
    return node->type == GUMBO_NODE_ELEMENT || node->type == GUMBO_NODE_TEMPLATE;
}

std::string_view name_of_element(const GumboElement& element) {
    if (element.tag != GUMBO_TAG_UNKNOWN) return gumbo_normalized_tagname(element.tag);
    std::string_view tag(element.original_tag.data, element.original_tag.length);
    tag.remove_prefix(std::min(tag.find_first_not_of("</>"), tag.size()));
    return tag.substr(0, tag.find_first_of(" \t\n\r\f/>"));
}

class TreeWalker {
public:
    explicit TreeWalker(const HtmlQuery& query) : query_(query) {
        for (const CompoundSelector& compound : query.selector.compounds) {
            counts_siblings_ |= !compound.places.empty() || !compound.excluded.empty();
        }
    }

    HtmlValues run(const GumboNode& document) {
        enter(document.v.document.children, 0, 0, std::nullopt);
        while (!levels_.empty() && !has_enough()) {
            Level& level = levels_.back();
            if (level.children.empty()) {
                leave();
                continue;
            }
            const GumboNode* node = level.children.front();
            level.children = level.children.subspan(1);
            if (is_element(node)) {
                visit(*node);
            } else if (node->type != GUMBO_NODE_COMMENT && open_matches_ != 0) {
                add_text(node->v.text.text);
            }
        }
        return std::move(values_);
    }

private:
    using Compounds = std::uint64_t;  // a bit for each of the selector's

    // The children of one element, while they are walked.
    struct Level {
        std::span<GumboNode* const> children;  // those yet to come
        Compounds parent;
        Compounds ancestors;
        // If the element's text is wanted: its index in `values_`, and where it starts in `text_`.
        std::optional<std::size_t> value;
        std::size_t text_start;
        Compounds last_sibling = 0;
        Compounds siblings = 0;
        // By name, and under "" for all: how many children have come, and how many are left.
        std::map<std::string_view, SiblingPlace> places{};
    };

    bool has_enough() const { return !query_.wants_all && !values_.empty() && open_matches_ == 0; }

    void enter(const GumboVector& children, Compounds parent, Compounds ancestors,
               std::optional<std::size_t> value) {
        levels_.push_back({items_of<GumboNode>(children), parent, ancestors, value, text_.size()});
        if (value) ++open_matches_;
        if (!counts_siblings_) return;
        Level& level = levels_.back();
        for (const GumboNode* child : level.children) {
            if (!is_element(child)) continue;
            for (const std::string_view name :
                 {std::string_view(), name_of_element(child->v.element)})
                ++level.places.try_emplace(name, SiblingPlace{0, 1}).first->second.from_end;
        }
    }

    void leave() {
        const Level& level = levels_.back();
        if (level.value) {
            std::string_view text = std::string_view(text_).substr(level.text_start);
            if (text.starts_with(' ')) text.remove_prefix(1);
            if (text.ends_with(' ')) text.remove_suffix(1);
            if ((found_bytes_ += text.size()) > most_found_bytes) throw TreeRefused{};
            values_[*level.value] = text;
            --open_matches_;
        }
        levels_.pop_back();
    }

    void add_text(std::string_view text) {
        for (const char c : text) {
            if (!is_html_space(c)) {
                text_ += c;
            } else if (!text_.ends_with(' ')) {
                text_ += ' ';
            }
        }
    }

    static SiblingPlace next_place(SiblingPlace& last) {
        return last = {last.from_start + 1, last.from_end - 1};
    }

    HtmlElement describe(const GumboElement& source) {
        attributes_.clear();
        for (const GumboAttribute* attribute : items_of<GumboAttribute>(source.attributes))
            attributes_.push_back({attribute->name, attribute->value});
        HtmlElement element{name_of_element(source), attributes_};
        if (counts_siblings_) {
            element.among_all = next_place(levels_.back().places[""]);
            element.among_type = next_place(levels_.back().places[element.name]);
        }
        return element;
    }

    static Compounds of_relatives(const Level& level, CompoundSelector::Combinator combinator) {
        using enum CompoundSelector::Combinator;
        switch (combinator) {
        case descendant: return level.ancestors << 1;
        case child: return level.parent << 1;
        case next_sibling: return level.last_sibling << 1;
        case later_sibling: return level.siblings << 1;
        case none: break;
        }
        return ~Compounds{0};
    }

    void visit(const GumboNode& node) {
        Level& level = levels_.back();
        const HtmlElement element = describe(node.v.element);
        Compounds own = 0;
        Compounds bit = 1;
        bool is_match = false;
        for (const CompoundSelector& compound : query_.selector.compounds) {
            if ((of_relatives(level, compound.combinator) & bit) != 0 &&
                compound.matches(element)) {
                own |= bit;
                is_match |= compound.is_subject;
            }
            bit <<= 1;
        }
        level.last_sibling = own;
        level.siblings |= own;
        std::optional<std::size_t> value;
        if (is_match && query_.attribute) {
            if (const HtmlAttribute* found = element.attribute(*query_.attribute))
                values_.emplace_back(found->value);
        } else if (is_match && (query_.wants_all || values_.empty())) {
            value = values_.size();
            values_.emplace_back();
        }
        // As in a browser, what a template holds is no part of the page.
        enter(node.type == GUMBO_NODE_TEMPLATE ? GumboVector{} : node.v.element.children, own,
              level.ancestors | own, value);
    }

    const HtmlQuery& query_;
    bool counts_siblings_ = false;
    std::vector<Level> levels_;
    std::vector<HtmlAttribute> attributes_;  // of the element that is being visited
    std::string text_;
    std::size_t open_matches_ = 0;  // the levels whose text is wanted
    std::size_t found_bytes_ = 0;
    HtmlValues values_;
};

}  // namespace

std::optional<HtmlValues> search_tree(std::string_view html, const HtmlQuery& query) {
    if (html.size() > most_html_bytes) return std::nullopt;
    html = without_byte_order_mark(html);
    TreeMemory memory(html.size());
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = TreeMemory::allocate;
    options.deallocator = TreeMemory::release;
    options.userdata = &memory;
    options.max_errors = 0;
    // In places gumbo looks at the byte after the last.
    const std::string page(html);
    try {
        return TreeWalker(query).run(
            *gumbo_parse_with_options(&options, page.c_str(), page.size())->document);
    } catch (const TreeRefused&) {
        return std::nullopt;
    }
}

}  // namespace joist::load

// Some misnested pages fail gumbo's assertions, and no server's page may end a test. The build has
// gumbo call this in place of the C library's __assert_fail().
extern "C" [[noreturn]] void joist_gumbo_assertion_failed() { throw joist::load::TreeRefused{}; }
