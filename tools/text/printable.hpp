// Makes text that is not trusted, such as a script's or a server's, safe to show. Any thread may
// use this.
#pragma once

#include <string>
#include <string_view>

namespace joist {

// Valid UTF-8 in which each control character is written as `\xNN`, so that it cannot steer a
// terminal. With `keeps_lines`, line feeds and tabs stay, and carriage returns are dropped.
std::string printable(std::string_view text, bool keeps_lines = false);

}  // namespace joist
