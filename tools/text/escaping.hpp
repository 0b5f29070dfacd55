// Writes text that is not trusted into HTML, XML and JSON, where it stays text. All of it goes
// through printable() first. Any thread may use these.
#pragma once

#include <string>
#include <string_view>

namespace joist {

// For the content of an element, or an attribute in quotes, in HTML or XML.
std::string markup_text(std::string_view text, bool keeps_lines = false);

// With its quotes.
std::string json_string(std::string_view text);

}  // namespace joist
