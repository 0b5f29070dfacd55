#include "tools/text/printable.hpp"

#include <fmt/format.h>
#include <utf8.h>

namespace joist {

std::string printable(std::string_view text, bool keeps_lines) {
    std::string shown;
    for (const char32_t c : utf8::utf8to32(utf8::replace_invalid(std::string(text)))) {
        const bool is_control = c < ' ' || (c >= 0x7f && c < 0xa0);
        if (!is_control || (keeps_lines && (c == '\n' || c == '\t'))) {
            utf8::append(c, shown);
        } else if (!keeps_lines || c != '\r') {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned>(c));
        }
    }
    return shown;
}

}  // namespace joist
