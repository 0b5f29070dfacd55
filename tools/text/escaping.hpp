// Writes text that is not trusted into HTML, XML, JSON and commands, where it stays text. Any
// thread may use these.
#pragma once

#include <string>
#include <string_view>

namespace joist {

// For the content of an element, or an attribute in quotes, in HTML or XML. The text goes
// through printable() first.
std::string markup_text(std::string_view text, bool keeps_lines = false);

// With its quotes. The text goes through printable() first.
std::string json_string(std::string_view text);

// The word, quoted if a shell would otherwise change it.
std::string for_shell(const std::string& word);

}  // namespace joist
