// The targets for what the scripts of load tests read: CSS selectors with pages, and feeders. Each
// says whether its property holds for the input.
#pragma once

#include <stdexcept>
#include <string_view>

#include "tools/load/html/search.hpp"
#include "tools/load/plan/feeder.hpp"

namespace joist::test {

// The first line is a selector, and the rest a page.
inline bool scan_agrees_with_tree(std::string_view input) {
    const std::string_view line = input.substr(0, input.find('\n'));
    const std::optional<load::Selector> selector = load::Selector::parse(line);
    if (!selector) return true;
    const std::string_view page = input.substr(line.size());
    load::search_tree(page, {*selector, std::nullopt, true});
    const load::HtmlQuery query{*selector, "value", true};
    const std::optional<load::HtmlValues> scanned = load::search_tags(page, query);
    const std::optional<load::HtmlValues> parsed = load::search_tree(page, query);
    return !scanned || !parsed || scanned == parsed;
}

inline bool feeder_gives_its_rows(std::string_view input) {
    const auto holds_for = [input](const char* file, const load::FeederOptions& options) {
        try {
            load::Feeder feeder(file, input, options, {}, 1);
            LooseArena arena;
            for (std::uint64_t row = 0; row < feeder.row_count(); ++row) {
                if (!feeder.next(arena).is_value()) return false;
            }
            return !feeder.next(arena).is_value();
        } catch (const std::runtime_error& error) {
            return std::string_view(error.what()).starts_with(file);
        }
    };
    return holds_for("a.json", {true, true, {}}) && holds_for("a.jsonl", {false, true, {}}) &&
           holds_for("a.csv", {false, true, {}}) && holds_for("a.tsv", {false, true, {"a", "b"}});
}

}  // namespace joist::test
