// The mark that some editors put at the start of a file in UTF-8. Any thread may use this.
#pragma once

#include <string_view>

namespace joist {

constexpr std::string_view without_byte_order_mark(std::string_view text) {
    constexpr std::string_view mark = "\xef\xbb\xbf";
    return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

}  // namespace joist
