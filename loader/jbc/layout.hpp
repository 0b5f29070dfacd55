// What the writer and the reader of .jbc files agree on. Users keep such files, so no value here
// may change its meaning.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "vm/isa/operand.hpp"

namespace joist::jbc {

// The high first byte and the line ends show up a transfer that took the file for text.
constexpr std::string_view magic = "\x89JBC\r\n\x1a\n";
constexpr std::size_t checksum_offset = magic.size() + sizeof(std::uint32_t);
constexpr std::size_t header_size = checksum_offset + sizeof(std::uint32_t);

// Version 1 holds one module, and version 2 a bundle of them.
constexpr std::uint32_t bundle_version = 2;
constexpr std::uint32_t newest_version = bundle_version;
// The most items in each list of a bundle: its modules, its files, and what it needs of OTP.
constexpr std::size_t most_bundle_entries = 65'536;

// The CRC-32 of a file that has a whole header, but for the checksum's own bytes.
std::uint32_t checksum(std::string_view file);

constexpr std::size_t tag_size = 4;
constexpr std::string_view atoms_tag = "ATOM";
constexpr std::string_view literals_tag = "LITS";
constexpr std::string_view imports_tag = "IMPT";
constexpr std::string_view exports_tag = "EXPT";
constexpr std::string_view functions_tag = "FUNS";
constexpr std::string_view code_tag = "CODE";
constexpr std::string_view lines_tag = "LINE";
constexpr std::string_view erlang_tag = "erlg";
constexpr std::string_view otp_needs_tag = "NEED";
constexpr std::string_view modules_tag = "MODS";
constexpr std::string_view bundled_files_tag = "FILE";
constexpr std::string_view bundled_otp_tag = "OTPF";

// A reader skips such a section if it cannot read it. Those that hold one term, `erlg` aside, are
// the module's attributes.
constexpr bool is_optional(std::string_view tag) { return tag[0] >= 'a' && tag[0] <= 'z'; }

// A term is stored as one number: a payload, above two bits that say what it is.
enum class TermTag : std::uint8_t { literal, atom, integer, nil };
constexpr int term_tag_bits = 2;

enum class LiteralKind : std::uint8_t {
    cons = 1,
    tuple,
    map,
    flonum,
    positive_integer,
    negative_integer,
    bitstring,
    external_fun,
};

// An operand's kind is stored as its number.
constexpr auto last_operand_kind = isa::Operand::Kind::import;

}  // namespace joist::jbc
