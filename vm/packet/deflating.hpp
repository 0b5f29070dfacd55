// Compresses bytes in one step. Any thread may use this.
#pragma once

#include <string>
#include <string_view>

namespace joist::packet {

// As a gzip file with no name and no time, so that the same bytes always give the same file.
std::string gzipped(std::string_view plain);

}  // namespace joist::packet
