#include "loader/jbc/sections.hpp"

#include <algorithm>

#include "loader/jbc.hpp"

namespace joist::jbc {

std::uint32_t read_header(ByteReader& in, std::string_view file) {
    if (!has_magic(file)) throw FormatError("not a .jbc file: it lacks the magic number");
    if (file.size() < header_size) throw FormatError("the file is cut short in its header");
    in.raw(magic.size());
    const auto version = in.fixed<std::uint32_t>();
    const bool is_intact = in.fixed<std::uint32_t>() == checksum(file);
    if (version > newest_version) {
        throw FormatError(fmt::format("the file {}has format version {}; this Joist reads up to {}",
                                      is_intact ? "" : "is damaged, or ", version, newest_version));
    }
    if (!is_intact) throw FormatError("the file is damaged or cut short: its checksum is wrong");
    if (version == 0) throw FormatError("there is no format version 0");
    return version;
}

std::string_view read_tag(ByteReader& file) {
    const std::string_view tag = file.raw(tag_size);
    if (!std::ranges::all_of(tag, [](char c) { return c > ' ' && c <= '~'; })) {
        file.fail("a section's tag is not printable");
    }
    return tag;
}

std::string_view read_optional_tag(ByteReader& file) {
    const std::string_view tag = read_tag(file);
    if (!is_optional(tag)) file.fail(fmt::format("unknown section {}", tag));
    return tag;
}

ByteWriter start_file(std::uint32_t version) {
    ByteWriter file;
    file.raw(magic);
    file.fixed(version);
    file.fixed(std::uint32_t{0});
    return file;
}

void write_section(ByteWriter& file, std::string_view tag, const ByteWriter& contents) {
    file.raw(tag);
    file.text(contents.bytes());
}

std::string finish_file(const ByteWriter& file) {
    std::string bytes = file.bytes();
    ByteWriter sum;
    sum.fixed(checksum(bytes));
    bytes.replace(checksum_offset, sum.bytes().size(), sum.bytes());
    return bytes;
}

}  // namespace joist::jbc
