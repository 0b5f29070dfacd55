// The header and the sections of a .jbc file, which are framed alike in every format version. One
// thread at a time may use a reader or a writer. Those that read throw FormatError.
#pragma once

#include <fmt/core.h>

#include "loader/jbc/bytes.hpp"
#include "loader/jbc/layout.hpp"

namespace joist::jbc {

// Gives the format version, which is one that this Joist knows. `in` is at the start of `file`.
std::uint32_t read_header(ByteReader& in, std::string_view file);

std::string_view read_tag(ByteReader& file);
// Fails unless the tag is that of an optional section.
std::string_view read_optional_tag(ByteReader& file);

// Hands the next section, which must have that tag, to `read_contents`, which must read all of it.
template <typename Read>
void read_section(ByteReader& file, std::string_view tag, Read read_contents) {
    if (file.left() == 0 || read_tag(file) != tag) {
        file.fail(fmt::format("section {} is missing", tag));
    }
    const std::string_view contents = file.text();
    ByteReader in(contents, tag, file.offset() - contents.size());
    read_contents(in);
    if (in.left() != 0) in.fail("the section is longer than its contents");
}

// Writes a header, whose checksum finish_file() fills in.
ByteWriter start_file(std::uint32_t version);
void write_section(ByteWriter& file, std::string_view tag, const ByteWriter& contents);
std::string finish_file(const ByteWriter& file);

}  // namespace joist::jbc
