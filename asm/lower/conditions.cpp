#include "asm/lower/conditions.hpp"

#include <fmt/core.h>

#include "vm/term/type_test.hpp"

namespace joist::assembler {
namespace {

struct Comparison {
    std::string_view spelling;
    Opcode opcode;
    bool is_mirrored;
};

constexpr auto comparisons = std::to_array<Comparison>({
    {"<", Opcode::if_lt, false},
    {">=", Opcode::if_ge, false},
    {">", Opcode::if_lt, true},
    {"=<", Opcode::if_ge, true},
    {"==", Opcode::if_eq, false},
    {"/=", Opcode::if_ne, false},
    {"=:=", Opcode::if_same, false},
    {"=/=", Opcode::if_not_same, false},
});

}  // namespace

Operand type_test_named(const Token& name) {
    const auto* test = std::ranges::find(type_test_names, name.text);
    if (test != type_test_names.end()) {
        return Operand::number(static_cast<std::uint64_t>(test - type_test_names.begin()));
    }
    const std::vector<std::string> known(type_test_names.begin(), type_test_names.end());
    throw SourceError(name.span, fmt::format("unknown type test {}", backquoted(name.text)),
                      did_you_mean(name.text, known));
}

Condition::Condition(Line& line, ValueBuilder values) {
    TokenReader& reader = line.reader;
    const auto is_test = [&](std::size_t ahead) {
        return reader.peek(ahead).kind == Token::Kind::word && !reader.peek(ahead).is("self") &&
               reader.peek(ahead + 1).is("(");
    };
    if (is_test(1) && reader.accept("not")) jumps_if_true_ = false;
    if (is_test(0)) {
        read_test(line, values);
        return;
    }
    const Operand left = values.operand(line.parser.value());
    const auto* comparison = std::ranges::find_if(
        comparisons, [&](const Comparison& known) { return reader.peek().is(known.spelling); });
    if (comparison == comparisons.end()) {
        throw reader.unexpected("a comparison, such as `<` or `=:=`",
                                reader.peek().is("=") ? "write `=:=`, or `==`" : "");
    }
    reader.take();
    const Operand right = values.operand(line.parser.value());
    opcode_ = comparison->opcode;
    operands_ = comparison->is_mirrored ? std::array{right, left} : std::array{left, right};
}

void Condition::read_test(Line& line, ValueBuilder& values) {
    const Token& name = line.reader.take();
    const Operand test = type_test_named(name);
    const std::vector<Operand> arguments = values.operands(line.parser.arguments());
    if (name.is("is_function") && arguments.size() == 2) {
        opcode_ = Opcode::test_fun;
        jumps_if_true_ = !jumps_if_true_;
        operands_ = {arguments[0], arguments[1]};
    } else if (arguments.size() == 1) {
        operands_ = {test, arguments[0]};
    } else {
        throw SourceError(name.span, fmt::format("{} takes 1 argument, not {}",
                                                 backquoted(name.text), arguments.size()));
    }
}

void Condition::jump_if(FunctionBuilder& out, bool outcome, Operand target) const {
    const std::optional<Opcode> opcode = outcome == jumps_if_true_ ? opcode_ : opposite(opcode_);
    if (opcode) return out.emit(*opcode, {operands_[0], operands_[1], target});
    const Operand past = out.new_label();
    out.emit(opcode_, {operands_[0], operands_[1], past});
    out.emit(Opcode::jump, {target});
    out.place(past);
}

}  // namespace joist::assembler
