// From an image back to source: raw registers, and one instruction a statement.
#include <fmt/format.h>

#include "asm/assembler.hpp"
#include "asm/literal_writer.hpp"
#include "asm/lower/statements.hpp"
#include "asm/syntax/quoted_text.hpp"
#include "asm/syntax/segment_syntax.hpp"
#include "vm/term/type_test.hpp"

namespace joist::assembler {
namespace {

using isa::Role;
using Kind = Operand::Kind;

std::string_view comparison_sign(Opcode opcode) {
    switch (opcode) {
    case Opcode::if_lt: return "<";
    case Opcode::if_ge: return ">=";
    case Opcode::if_eq: return "==";
    case Opcode::if_ne: return "/=";
    case Opcode::if_same: return "=:=";
    case Opcode::if_not_same: return "=/=";
    default: return {};
    }
}

class Disassembler {
public:
    Disassembler(const Image& image, std::span<const LanguageExtension> extensions)
        : image_(image), extensions_(extensions) {}

    std::string run() {
        out_ = fmt::format(".module {}\n", atom_spelling(atom_text(image_.name)));
        for (const std::uint32_t index : image_.exports) {
            out_ += fmt::format(".export {}\n", function_name(index));
        }
        for (std::size_t i = 0; i < image_.imports.size(); ++i) {
            out_ += fmt::format(".import {}\n", import_name(i));
        }
        for (std::uint32_t i = 0; i < image_.files.size(); ++i) state_file(i, "");
        for (const Image::Function& function : image_.functions) {
            for (const Image::Instruction& instruction : function.code) {
                for (const Operand& operand : instruction.operands) {
                    if (operand.kind == Kind::constant) literals_.note(operand.term());
                }
            }
        }
        if (image_.erlang) literals_.note(*image_.erlang);
        for (const auto& [name, value] : image_.attributes) literals_.note(value);
        out_ += literals_.definitions();
        if (image_.erlang) {
            out_ += fmt::format(".erlang {}\n", text_of(Operand::constant(*image_.erlang)));
        }
        for (const auto& [name, value] : image_.attributes) {
            out_ += fmt::format("{} {}\n", attribute_directive(name),
                                text_of(Operand::constant(value)));
        }
        for (std::size_t i = 0; i < image_.functions.size(); ++i) function(i);
        return std::move(out_);
    }

private:
    std::string attribute_directive(std::string_view name) const {
        const auto owner = std::ranges::find(extensions_, name, &LanguageExtension::attribute);
        if (owner != extensions_.end()) return std::string(owner->attribute_directive);
        return ".attribute " + atom_spelling(name);
    }

    std::string function_name(std::size_t index) const {
        return Signature{{}, image_.functions[index].name, image_.functions[index].arity, {}}
            .spelling();
    }
    std::string import_name(std::size_t index) const {
        const Image::Import& import = image_.imports[index];
        return Signature{import.module, import.name, import.arity, {}}.spelling();
    }

    void state_file(std::uint32_t file, std::string_view indent) {
        out_ += fmt::format("{}.file {}\n", indent, in_quotes(image_.files[file], '"'));
        location_ = {file, 0};
    }

    void function(std::size_t index) {
        const std::vector<Image::Instruction>& code = image_.functions[index].code;
        labels_.clear();
        for (const Image::Instruction& instruction : code) {
            for (const Operand& operand : instruction.operands) {
                if (operand.kind == Kind::label) labels_[operand.value] = 0;
            }
        }
        std::size_t count = 0;
        for (auto& [place, number] : labels_) number = ++count;

        out_ += fmt::format("\nfn {}\n", function_name(index));
        for (std::size_t i = 0; i < code.size(); ++i) {
            if (labels_.contains(i)) out_ += fmt::format("@l{}:\n", labels_[i]);
            if (code[i].location.file != location_.file) state_file(code[i].location.file, "    ");
            if (std::exchange(location_, code[i].location).line != location_.line) {
                out_ += fmt::format("    .line {}\n", location_.line);
            }
            out_ += fmt::format("    {}\n", statement(code[i]));
        }
        out_ += "end\n";
    }

    std::string text_of(const Operand& operand, Role role = Role::source) const {
        switch (operand.kind) {
        case Kind::absent: return {};
        case Kind::x: return fmt::format("X{}", operand.value);
        case Kind::y: return fmt::format("Y{}", operand.value);
        case Kind::label: return fmt::format("@l{}", labels_.at(operand.value));
        case Kind::function: return function_name(operand.value);
        case Kind::import: return import_name(operand.value);
        case Kind::number:
            if (role == Role::type_test) return std::string(type_test_names[operand.value]);
            if (role != Role::segment) return std::to_string(operand.value);
            return layout_spelling(Segment::unpack(operand.value).value_or(Segment{}));
        case Kind::constant: break;
        }
        std::string text;
        literals_.write(text, operand.term());
        return text;
    }

    std::string statement(const Image::Instruction& instruction) const {
        const std::vector<Operand>& operands = instruction.operands;
        if (instruction.opcode == Opcode::jump) return "goto " + text_of(operands[0]);
        if (instruction.opcode == Opcode::move) {
            const std::string source = text_of(operands[1]);
            return fmt::format("{} = {}", text_of(operands[0]),
                               starts_a_computation(source) ? in_quotes(source, '\'') : source);
        }
        const std::string_view sign = comparison_sign(instruction.opcode);
        if (sign.empty()) return primitive(instruction);
        return fmt::format("if {} {} {} goto {}", text_of(operands[0]), sign, text_of(operands[1]),
                           text_of(operands[2]));
    }

    std::string primitive(const Image::Instruction& instruction) const {
        const isa::InstructionInfo& info = isa::info(instruction.opcode);
        std::vector<std::string> results;
        std::vector<std::string> operands;
        std::string otherwise;
        for (std::size_t i = 0; i < instruction.operands.size(); ++i) {
            const Role role = info.role(i);
            const std::string text = text_of(instruction.operands[i], role);
            if (role != Role::optional_else && role != Role::required_else) {
                (role == Role::destination ? results : operands).push_back(text);
            } else if (!text.empty()) {
                otherwise = " else " + text;
            }
        }
        if (operands.empty() && !info.repeated.empty()) operands.emplace_back("()");
        return fmt::format("{}{}{}{}{}{}", fmt::join(results, ", "), results.empty() ? "" : " = ",
                           info.name, operands.empty() ? "" : " ", fmt::join(operands, ", "),
                           otherwise);
    }

    const Image& image_;
    std::span<const LanguageExtension> extensions_;
    std::string out_;
    LiteralWriter literals_;
    Image::Location location_;
    std::map<std::size_t, std::size_t> labels_;  // their numbers, by their places
};

}  // namespace

std::string disassemble(const Image& image, std::span<const LanguageExtension> extensions) {
    return Disassembler(image, extensions).run();
}

}  // namespace joist::assembler
