#include "test/support/sketch.hpp"

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "loader/verifier.hpp"

namespace joist::test {
namespace {

isa::Operand sketch_operand(const std::string& word) {
    const auto number = [&] { return std::stoull(word.substr(1)); };
    switch (word[0]) {
    case '_': return {};
    case 'x': return isa::Operand::x(number());
    case 'y': return isa::Operand::y(number());
    case '@': return isa::Operand::label(number());
    case 'f': return isa::Operand::function(number());
    case 'i': return isa::Operand::import(number());
    case '#': return isa::Operand::number(number());
    default: return isa::Operand::constant(Term::small(std::stoll(word)));
    }
}

}  // namespace

std::vector<Image::Instruction> sketch_code(std::string_view text) {
    std::vector<Image::Instruction> code;
    std::istringstream statements{std::string(text)};
    for (std::string statement; std::getline(statements, statement, ';');) {
        std::istringstream words(statement);
        std::string word;
        words >> word;
        const auto* info = std::ranges::find(isa::instructions, word, &isa::InstructionInfo::name);
        if (info == isa::instructions.end()) throw std::invalid_argument("no instruction " + word);
        code.push_back({info->opcode, {}, {0, static_cast<std::uint32_t>(code.size() + 1)}});
        while (words >> word) code.back().operands.push_back(sketch_operand(word));
    }
    return code;
}

Image sketch_image(AtomTable& atoms, std::string_view code, std::uint32_t arity) {
    Image image;
    image.name = atoms.intern("m");
    image.files = {"m.jasm"};
    image.functions = {{atoms.intern("f"), arity, sketch_code(code)},
                       {atoms.intern("g"), 2, sketch_code("ret x1")}};
    image.imports = {{atoms.intern("other"), atoms.intern("h"), 1},
                     {"erlang"_atom, "abs"_atom, 1},
                     {"erlang"_atom, "throw"_atom, 1}};
    image.exports = {0};
    return image;
}

std::string objections(Image& image) {
    const auto outcome = verify(image);
    if (std::holds_alternative<VerifiedImage>(outcome)) return "";
    std::string text;
    for (const VerifyError& error : std::get<std::vector<VerifyError>>(outcome)) {
        if (!text.empty()) text += '\n';
        if (error.instruction) text += std::to_string(*error.instruction) + ": ";
        text += error.message;
    }
    return text;
}

}  // namespace joist::test
