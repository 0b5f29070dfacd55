// Undoes the compression of a reply's body, which is not trusted. Any thread may use this.
#pragma once

#include <string>
#include <string_view>

namespace joist::load {

// `coding` is one name, in lower case. Replaces the body with its decoded form. Returns the cause
// of an error, or "".
std::string_view decode_content(std::string_view coding, std::string& body, std::size_t most_bytes);

}  // namespace joist::load
