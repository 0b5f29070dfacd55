// The frame and the common parts of a report in HTML: one file that needs no network. Its style is
// page.css and its script page.js. Text is escaped here, unless it is called `html`. Any thread may
// use these.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/load/reports/summary.hpp"

namespace joist::load {

std::string whole_page(std::string_view title, std::string_view body_html);

// `colour` is a class of the style: green, red or amber.
std::string verdict_box(std::string_view word, std::string_view colour,
                        std::span<const std::string> lines);

// The last `text_columns` hold sentences, and wrap. The others do not.
std::string html_table(const Table& table, std::size_t text_columns = 0);

// Both give nothing if there is nothing to put in them.
std::string chart_grid(std::string_view charts_html);
std::string page_section(std::string_view heading, std::string_view html);

}  // namespace joist::load
