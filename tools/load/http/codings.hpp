// Undoes the compression of a reply's body, which is not trusted. Any thread may use this.
#pragma once

#include <string>
#include <string_view>

namespace joist::load {

// `coding` is one name, in lower case. Gives the cause of an error, or "".
std::string_view undo_coding(std::string_view coding, std::string& body, std::size_t most_bytes);

}  // namespace joist::load
