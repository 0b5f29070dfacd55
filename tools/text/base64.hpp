// Base64 as RFC 4648 has it, with the standard alphabet. Any thread may use these.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace joist {

// The text is padded, and has no line breaks.
std::string encode_base64(std::string_view bytes);

// Padding may be left out. Gives nothing if the text is not Base64.
std::optional<std::string> decode_base64(std::string_view text);

}  // namespace joist
