#include "loader/jbc/layout.hpp"

#include <zlib.h>

#include "loader/jbc.hpp"
#include "vm/assert.hpp"

namespace joist::jbc {

bool has_magic(std::string_view bytes) { return bytes.starts_with(magic); }

std::uint32_t checksum(std::string_view file) {
    JOIST_ASSERT(file.size() >= header_size);
    uLong crc = 0;
    for (const std::string_view part :
         {file.substr(0, checksum_offset), file.substr(header_size)}) {
        crc = crc32_z(crc, reinterpret_cast<const Bytef*>(part.data()), part.size());
    }
    return static_cast<std::uint32_t>(crc);
}

}  // namespace joist::jbc
