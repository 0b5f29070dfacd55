#include <fmt/core.h>

#include "loader/jbc.hpp"
#include "loader/jbc/sections.hpp"
#include "loader/jbc/term_reader.hpp"
#include "vm/assert.hpp"

namespace joist::jbc {
namespace {

using Kind = isa::Operand::Kind;

// Empty unless the section holds exactly one term. That is no error: a later Joist may write
// optional sections that have any other contents.
std::optional<Term> read_attribute(ByteReader& in, const TermReader& terms) {
    try {
        const Term value = terms.term(in);
        return in.left() == 0 ? std::optional(value) : std::nullopt;
    } catch (const FormatError&) {
        return std::nullopt;
    }
}

void read_optional_sections(ByteReader& file, const TermReader& terms, Image& image) {
    while (file.left() != 0) {
        const std::string_view tag = read_optional_tag(file);
        const std::string_view contents = file.text();
        ByteReader in(contents, tag, file.offset() - contents.size());
        if (tag == erlang_tag) {
            image.erlang = terms.term(in);
        } else if (const std::optional<Term> value = read_attribute(in, terms)) {
            JOIST_ASSERT(is_attribute_name(tag));
            image.attributes.insert_or_assign(std::string(tag), *value);
        }
    }
}

void read_imports(ByteReader& in, const TermReader& terms, Image& image) {
    image.imports.resize(in.count(3));
    for (Image::Import& entry : image.imports) {
        entry.module = terms.atom(in);
        entry.name = terms.atom(in);
        entry.arity = in.number32();
    }
}

void read_exports(ByteReader& in, Image& image) {
    image.exports.resize(in.count(1));
    for (std::uint32_t& index : image.exports) index = in.number32();
}

void read_functions(ByteReader& in, const TermReader& terms, Image& image) {
    image.functions.resize(in.count(2));
    for (Image::Function& function : image.functions) {
        function.name = terms.atom(in);
        function.arity = in.number32();
    }
}

isa::Operand read_operand(ByteReader& in, const TermReader& terms) {
    const Kind kind{in.fixed<std::uint8_t>()};
    if (kind > last_operand_kind) {
        in.fail(fmt::format("unknown kind of operand {}", static_cast<int>(kind)));
    }
    if (kind == Kind::absent) return {};
    if (kind == Kind::constant) return isa::Operand::constant(terms.term(in));
    return {kind, in.number()};
}

void read_code(ByteReader& in, const TermReader& terms, Image::Function& function) {
    function.code.resize(in.count(2));
    for (Image::Instruction& instruction : function.code) {
        const std::uint64_t opcode = in.number();
        if (!isa::is_opcode(opcode)) {
            in.fail(fmt::format("unknown opcode {} in {}/{}; a newer Joist may know it", opcode,
                                atom_text(function.name), function.arity));
        }
        instruction.opcode = static_cast<isa::Opcode>(opcode);
        instruction.operands.resize(in.count(1));
        for (isa::Operand& operand : instruction.operands) operand = read_operand(in, terms);
    }
}

void read_lines(ByteReader& in, Image& image) {
    image.files.resize(in.count(1));
    for (std::string& file : image.files) file = in.utf8_text();
    for (Image::Function& function : image.functions) {
        for (Image::Instruction& instruction : function.code) {
            instruction.location.file = in.number32();
            instruction.location.line = in.number32();
        }
    }
}

}  // namespace

Image read(std::string_view bytes, AtomTable& atoms) {
    ByteReader file(bytes);
    if (read_header(file, bytes) == bundle_version)
        throw FormatError("this is a bundle from `joist build`, where a single module is needed");
    Image image;
    TermReader terms(atoms, *image.literals);
    read_section(file, atoms_tag, [&](ByteReader& in) { terms.read_atoms(in); });
    image.name = terms.module_name();
    read_section(file, literals_tag, [&](ByteReader& in) { terms.read_literals(in); });
    read_section(file, imports_tag, [&](ByteReader& in) { read_imports(in, terms, image); });
    read_section(file, exports_tag, [&](ByteReader& in) { read_exports(in, image); });
    read_section(file, functions_tag, [&](ByteReader& in) { read_functions(in, terms, image); });
    read_section(file, code_tag, [&](ByteReader& in) {
        for (Image::Function& function : image.functions) read_code(in, terms, function);
    });
    read_section(file, lines_tag, [&](ByteReader& in) { read_lines(in, image); });
    read_optional_sections(file, terms, image);
    return image;
}

}  // namespace joist::jbc
