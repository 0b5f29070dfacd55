// Compresses what travels between the coordinator and its shards. Any thread may use these.
#pragma once

#include <string>
#include <string_view>

namespace joist::load {

std::string compress_bytes(std::string_view bytes);

// Throws std::runtime_error if the bytes are damaged, or would make more than a file may hold.
std::string decompress_bytes(std::string_view bytes);

}  // namespace joist::load
