#include <fmt/core.h>

#include "loader/jbc.hpp"
#include "loader/jbc/sections.hpp"
#include "loader/jbc/term_reader.hpp"
#include "loader/jbc/term_writer.hpp"
#include "vm/assert.hpp"

namespace joist::jbc {
namespace {

using Kind = isa::Operand::Kind;

ByteWriter import_section(const Image& image, TermWriter& terms) {
    ByteWriter out;
    out.number(image.imports.size());
    for (const Image::Import& entry : image.imports) {
        out.number(terms.atom(entry.module));
        out.number(terms.atom(entry.name));
        out.number(entry.arity);
    }
    return out;
}

ByteWriter export_section(const Image& image) {
    ByteWriter out;
    out.number(image.exports.size());
    for (const std::uint32_t index : image.exports) out.number(index);
    return out;
}

ByteWriter function_section(const Image& image, TermWriter& terms) {
    ByteWriter out;
    out.number(image.functions.size());
    for (const Image::Function& function : image.functions) {
        out.number(terms.atom(function.name));
        out.number(function.arity);
    }
    return out;
}

void write_instruction(ByteWriter& out, const Image::Instruction& instruction, TermWriter& terms) {
    out.number(static_cast<std::uint64_t>(instruction.opcode));
    out.number(instruction.operands.size());
    for (const isa::Operand& operand : instruction.operands) {
        out.number(static_cast<std::uint64_t>(operand.kind));
        if (operand.kind == Kind::absent) continue;
        out.number(operand.kind == Kind::constant ? terms.term(operand.term()) : operand.value);
    }
}

ByteWriter code_section(const Image& image, TermWriter& terms) {
    ByteWriter out;
    for (const Image::Function& function : image.functions) {
        out.number(function.code.size());
        for (const Image::Instruction& entry : function.code) write_instruction(out, entry, terms);
    }
    return out;
}

ByteWriter line_section(const Image& image) {
    ByteWriter out;
    out.number(image.files.size());
    for (const std::string& file : image.files) out.text(file);
    for (const Image::Function& function : image.functions) {
        for (const Image::Instruction& instruction : function.code) {
            out.number(instruction.location.file);
            out.number(instruction.location.line);
        }
    }
    return out;
}

using TaggedSection = std::pair<std::string_view, ByteWriter>;

// Each holds one term. The attributes come last, in the order of their names.
std::vector<TaggedSection> optional_sections(const Image& image, TermWriter& terms) {
    std::vector<TaggedSection> sections;
    const auto add = [&](std::string_view tag, Term value) {
        sections.emplace_back(tag, ByteWriter()).second.number(terms.term(value));
    };
    if (image.erlang) add(erlang_tag, *image.erlang);
    for (const auto& [name, value] : image.attributes) {
        JOIST_ASSERT(is_attribute_name(name));
        add(name, value);
    }
    return sections;
}

// The reader limits what literals may cost, and a file that it would refuse is of no use.
void check_readable(const ByteWriter& atoms, const ByteWriter& literals) {
    AtomTable table;
    LiteralPool pool;
    TermReader reader(table, pool);
    ByteReader atom_bytes(atoms.bytes(), atoms_tag);
    ByteReader literal_bytes(literals.bytes(), literals_tag);
    try {
        reader.read_atoms(atom_bytes);
        reader.read_literals(literal_bytes);
    } catch (const FormatError& error) {
        throw FormatError(fmt::format("the module could not be read back: {}", error.what()));
    }
}

}  // namespace

std::string write(const Image& image) {
    TermWriter terms;
    terms.atom(image.name);
    const ByteWriter imports = import_section(image, terms);
    const ByteWriter functions = function_section(image, terms);
    const ByteWriter code = code_section(image, terms);
    const std::vector<TaggedSection> optional = optional_sections(image, terms);
    const ByteWriter atoms = terms.atom_section();
    const ByteWriter literals = terms.literal_section();
    check_readable(atoms, literals);

    ByteWriter file = start_file(format_version);
    write_section(file, atoms_tag, atoms);
    write_section(file, literals_tag, literals);
    write_section(file, imports_tag, imports);
    write_section(file, exports_tag, export_section(image));
    write_section(file, functions_tag, functions);
    write_section(file, code_tag, code);
    write_section(file, lines_tag, line_section(image));
    for (const auto& [tag, contents] : optional) write_section(file, tag, contents);
    return finish_file(file);
}

}  // namespace joist::jbc
